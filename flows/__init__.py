"""Prefect flows: the order of the steps and nothing else."""

import tasks  # noqa: F401  (prepares Prefect's settings before any flow imports it)
