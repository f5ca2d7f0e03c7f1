"""The API server's write path."""
