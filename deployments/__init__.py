"""Schedules and triggers for the flows."""

import tasks  # noqa: F401  (prepares Prefect's settings before any module here imports it)
