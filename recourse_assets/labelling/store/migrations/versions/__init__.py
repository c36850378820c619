"""Alembic revisions of the label store, oldest first. A released one is never edited."""
