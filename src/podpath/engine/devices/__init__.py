"""Dynamic resource allocation: claims for devices, what the nodes offer, and matching the two."""
