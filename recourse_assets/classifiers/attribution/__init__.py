"""Shapley values: each feature's share of the gap between a score and that of others."""
