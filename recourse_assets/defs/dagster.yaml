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
