"""Types, values, terms, the op record, roles and errors."""
