"""Verification of answers against sources, entailment search in collections, and proofs."""
