"""Causes, remedies and their proof."""
