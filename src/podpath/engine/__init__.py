"""A pure model of Kubernetes: no file, network, clock or global random."""
