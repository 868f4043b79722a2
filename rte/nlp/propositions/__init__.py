"""Commitments and questions derived from parse trees, for the commitment system, verification and training."""
