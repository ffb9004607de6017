"""Control flow, affine indices and memory.

Each `NAME.mlir` holds the examples of the edits in `NAME.py`, which `eqopt rules verify` varies.
"""
