"""What the records of several dialects share."""
