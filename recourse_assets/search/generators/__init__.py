"""Ways to find plans without proof: a general heuristic, and the methods of the papers."""
