"""The first import of the server that `side_by_side` forks from."""

import gc

# The libraries make millions of lasting objects, which the default would scan over and over.
gc.set_threshold(100_000)
