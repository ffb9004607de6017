"""MLIR in and out."""
