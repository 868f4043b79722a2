"""Runs a system on inputs of any length, in chunks that can be cached and distributed to workers."""
