"""Who is in which group, and how the groups fare."""
