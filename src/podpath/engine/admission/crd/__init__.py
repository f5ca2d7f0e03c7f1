"""Custom resources. `resource` handles their writes; `definition` judges a CustomResourceDefinition itself."""
