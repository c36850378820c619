"""Whoever says which of two recourses is harder: Claude, people or a distance."""
