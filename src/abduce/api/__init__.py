"""The public functions, and results that can show themselves."""
