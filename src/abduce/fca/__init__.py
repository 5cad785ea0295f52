"""Conditions, the scales that make them, and the context with its derivation operators."""
