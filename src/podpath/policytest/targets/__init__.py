"""The two things that a test can run against: the engine and a lab."""
