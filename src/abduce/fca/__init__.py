"""Columns, conditions, scaling, and the formal context with its derivation operators."""
