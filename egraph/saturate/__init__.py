"""Growing the e-graph."""
