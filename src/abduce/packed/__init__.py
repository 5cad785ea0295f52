"""A linear problem as bitsets and arrays: all that only compiled code touches."""
