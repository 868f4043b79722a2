"""Metrics, tuning, ablation, error analysis and comparison of systems, all computed from a score table."""
