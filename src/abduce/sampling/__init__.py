"""Markov chains on the concept lattice, and the warm start built on them."""
