"""What a plan may do, and what approval takes."""
