"""Widgets, charts and tables that several pages use."""
