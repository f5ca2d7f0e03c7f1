"""The CEL language and Kubernetes' libraries for it."""
