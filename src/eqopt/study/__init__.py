"""How rules interact: explanations, greedy orders, the interaction graph and ablation."""
