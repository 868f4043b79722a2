"""The six-method lexical vote."""
