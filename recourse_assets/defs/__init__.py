"""Dagster's view of the pipeline: assets, checks, jobs and the nightly schedule."""
