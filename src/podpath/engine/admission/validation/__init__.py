"""The rules that each built-in kind must meet, in the order in which the API server reports them."""
