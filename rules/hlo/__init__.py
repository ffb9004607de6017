"""The laws of ops that only StableHLO has."""
