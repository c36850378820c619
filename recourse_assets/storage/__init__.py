"""Artifacts, their fingerprints, and the store of paid answers."""
