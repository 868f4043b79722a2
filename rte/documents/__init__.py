"""Document loading, segmentation into claims and statements, and passage retrieval."""
