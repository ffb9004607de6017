"""A user's own ops: `declare` makes a record, and registers it as any dialect does."""
