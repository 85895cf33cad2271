"""How a model is fitted and used: the shared driver, the engines and prediction."""
