"""ValidatingAdmissionPolicy. `plugin` judges requests; `validation` judges the policies and bindings themselves."""
