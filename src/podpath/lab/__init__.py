"""A real control plane on loopback, and comparing the engine with it."""
