"""Stand-ins for what a bare control plane lacks: node agents, a CSI provisioner and a CSI attacher."""
