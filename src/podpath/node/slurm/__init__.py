"""An interLink plugin that runs each pod as one Slurm job."""
