"""Laws of the structured ops of linalg, which are nests of loops around a scalar body."""
