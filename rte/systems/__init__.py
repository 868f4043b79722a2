"""The entailment systems, their common interface and their settings."""
