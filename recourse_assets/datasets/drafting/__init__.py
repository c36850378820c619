"""A first config for a table, from guesses that the user then reviews."""
