"""The kernels and generators that find plans: numbers in, numbers out."""
