"""A user's config, table and classifier."""
