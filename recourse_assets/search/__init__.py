"""Each rejected person's cheapest way to approval."""
