"""The rating page, and its owner's."""
