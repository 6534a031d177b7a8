"""Prefect tasks: load, call the library, store."""

from tasks.environment import configure_prefect

# Before any module here imports Prefect. It sets variables, and starts nothing.
configure_prefect()
