"""How a model is judged: splits, metrics, baselines and the papers' experiments."""
