"""The rule language: patterns, laws and guards."""
