"""Distances and learned cost models."""
