"""A package, so that its control plane and its Slurm end with its last test."""
