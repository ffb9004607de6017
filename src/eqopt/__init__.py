"""An equality-saturation optimiser for MLIR."""

__version__ = "0.1.0"
