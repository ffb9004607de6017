"""What StableHLO modules need around the optimiser: their calls opened, their containers read."""
