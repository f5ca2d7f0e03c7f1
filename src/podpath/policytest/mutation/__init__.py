"""Breaking each policy in one way at a time, to see whether the tests notice."""
