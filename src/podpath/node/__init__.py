"""A virtual node that runs pods on Slurm by the kubelet's rules."""
