"""Helm charts: rendered by the real helm, run as an install or upgrade runs, and traced back to their values."""
