"""Compiled branch and bound over threshold ranges."""
