"""What a model is: declarations, the named models, the corpus arrays and simulation."""
