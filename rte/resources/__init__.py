"""The cache directory, and the downloads that fill it."""
