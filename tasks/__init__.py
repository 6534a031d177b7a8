"""Prefect tasks: load, call the library, store."""

from forecourt.system.threads import use_one_thread
from tasks.environment import configure_prefect

# Before any module here imports Prefect or numpy. These set variables, and start nothing.
use_one_thread()
configure_prefect()
