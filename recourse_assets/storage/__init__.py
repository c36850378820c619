"""Artifacts, their fingerprints, and where they are kept."""
