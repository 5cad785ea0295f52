"""Reading and writing tables, contexts, instances and results."""
