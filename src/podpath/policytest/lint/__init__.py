"""Finding the steps of a test that cannot fail."""
