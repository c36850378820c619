"""How good a cost is: the four desiderata and agreement with labels."""
