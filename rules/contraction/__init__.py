"""The algebra of sums of products."""
