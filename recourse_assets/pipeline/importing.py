"""The first import of the server that `side_by_side` forks from."""

import gc

# The libraries make millions of lasting objects. Each forked process freezes them, and then
# collects as seldom as the command does.
gc.disable()
gc.set_threshold(100_000)
