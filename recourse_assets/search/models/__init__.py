"""Readers that turn a fitted classifier into a form that can be searched exactly."""
