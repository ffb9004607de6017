"""One-way transformations: they change what is legal, not what is equal."""
