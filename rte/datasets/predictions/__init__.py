"""Another system's predictions: `table` parses them, `join` matches rows to pairs, and `values` selects the columns."""
