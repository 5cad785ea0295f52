"""What calls the solvers for an answer: subgroups, lists, paths and regularisation."""
