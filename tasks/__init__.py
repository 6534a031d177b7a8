"""Prefect tasks: load, call the library, store."""

from tasks.environment import prepare_prefect

prepare_prefect()
