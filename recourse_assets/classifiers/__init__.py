"""Load or train a model, and read it into a form that can be searched exactly."""
