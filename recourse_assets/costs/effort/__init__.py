"""The default cost model: additive, monotone in every step, and blind to protected features."""
