"""Reading and writing datasets of pairs, for the app, the CLI and the Python API."""
