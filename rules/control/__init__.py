"""The algebra of control flow and memory."""
