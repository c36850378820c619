"""Reading, typing, splitting and drafting tables."""
