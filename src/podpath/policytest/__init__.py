"""Running Chainsaw tests, and proving that they can fail."""
