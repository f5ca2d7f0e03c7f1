"""Chainsaw's file formats, and finding and reading them."""
