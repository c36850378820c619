"""Branch and bound for the cheapest plan, where the model can be read and the cost adds up."""
