"""Running one test against a target."""
