"""The bound under which all trees share one budget."""
