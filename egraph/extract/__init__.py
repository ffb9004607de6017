"""Pricing terms, and choosing the cheapest program in an e-graph."""
