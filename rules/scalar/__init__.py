"""The algebra of scalar operators, which holds lane by lane in tensors and vectors too."""
