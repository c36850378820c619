"""From a model, a dataset and a cost to each person's reasons and plans."""
