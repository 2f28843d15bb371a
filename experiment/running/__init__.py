"""Carrying out the runs of a plan: on this machine, in shards or on SLURM."""
