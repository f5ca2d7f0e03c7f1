"""Kubernetes' vocabulary: quantities, selectors, objects and their schemas."""
