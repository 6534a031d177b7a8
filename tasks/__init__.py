"""Prefect tasks: load, call the library, store."""
