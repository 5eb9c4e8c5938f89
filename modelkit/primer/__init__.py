"""Small worked examples for the primer, on the same filters as everything else."""
