"""Answers from the rating page: who is asked what, and what comes of it."""
