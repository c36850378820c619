"""A scorecard kept as a plain table of bins and points."""
