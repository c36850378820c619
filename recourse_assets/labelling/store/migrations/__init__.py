"""The Alembic environment of the label store."""
