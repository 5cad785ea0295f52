"""The integer program: its formulation, its presolve, HiGHS, and modelling views."""
