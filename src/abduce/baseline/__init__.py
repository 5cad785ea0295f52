"""Vinogradov's learner: sampled concepts as a classifier."""
