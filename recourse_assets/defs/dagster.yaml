telemetry:
  enabled: false

concurrency:
  runs:
    max_concurrent_runs: 2
  # A slot is held by a run, not by a step: a step that is killed would keep its slot.
  pools:
    granularity: run
    default_limit: 1

# No newsletter form over the first page.
nux:
  enabled: false

retention:
  schedule:
    purge_after_days: 30
  sensor:
    purge_after_days: { skipped: 1, failure: 7, success: 7 }

# Serves the report, and spares runs that can't spend the labelling pool.
instance_class:
  module: recourse_assets.defs.dagster_internals
  class: Instance
