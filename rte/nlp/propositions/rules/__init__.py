"""The commitment extraction rules."""
