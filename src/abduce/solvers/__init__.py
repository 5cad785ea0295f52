"""The two exact solvers, and the pipeline that joins them."""
