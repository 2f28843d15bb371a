"""Where jobs run: on local workers, in shards or on SLURM."""
