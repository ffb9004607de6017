"""What files from JAX hold beyond the dialects of our MLIR."""
