"""Readers that convert each supported format to Markdown, which `segmentation` then splits into blocks."""
