"""Synthetic recourses, the pairs to compare, and pair files."""
