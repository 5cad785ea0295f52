"""Is the subgroup real? Permutation tests, hold-out tests and stability."""
