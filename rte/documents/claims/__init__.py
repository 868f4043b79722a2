"""Extraction of standalone claims from an answer."""
