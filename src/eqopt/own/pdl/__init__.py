"""MLIR's own pattern language, read as rules and written from them."""

from eqopt.own.pdl.reader import read_patterns

__all__ = ["read_patterns"]
