"""Training of commitment models."""
