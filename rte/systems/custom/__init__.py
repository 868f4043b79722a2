"""Systems that the user supplies: a Python callable, or precomputed predictions."""
