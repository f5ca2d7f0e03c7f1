"""The controllers of kube-controller-manager that stand between a manifest and its pods."""
