"""Measurements of accuracy and speed, made with one thread as the product's own processes are."""

from forecourt.system.threads import use_one_thread

use_one_thread()
