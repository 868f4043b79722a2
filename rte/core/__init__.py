"""Data types, errors, limits and file I/O. This package imports no other part of `rte`."""
