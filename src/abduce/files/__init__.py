"""Instance files, saved results, and the files that abduce writes."""
