"""The marks by which interLink's virtual nodes are known, which `podpath node` carries too."""

TYPE_LABEL = "virtual-node.interlink/type"
TYPE = "virtual-kubelet"
TAINT = {"key": "virtual-node.interlink/no-schedule", "value": "true", "effect": "NoSchedule"}
PODPATH_VERSION_PREFIX = "podpath-"
"""Starts the `kubeletVersion` of a node that podpath runs."""
