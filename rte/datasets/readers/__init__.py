"""One reader for each file format. Each yields records."""
