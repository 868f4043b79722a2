"""Entailment by discourse commitments."""
