"""Finding the faults of any optimiser that reads and prints MLIR. docs/audit.md is the manual."""
