"""The algebra of the ops that move elements: views, slices, pads and concatenations."""
