"""Running steps on Celery workers, and starting a whole cluster on one machine."""
