"""What each asset computes, from stored inputs to a stored artifact."""
