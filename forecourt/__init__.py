"""Forecourt's library: everything that needs neither Prefect nor SQL."""

import os
from typing import TYPE_CHECKING

from forecourt.errors import ForecourtError as ForecourtError

if TYPE_CHECKING:
    from forecourt_app.answers.market import Market

# Numeric libraries read these once, on import. With several threads on a busy machine, LightGBM's
# spinning waits have made a two-second fit take five minutes.
for _pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(_pool, "1")
# Evidently and Prefect both heed this, and both would otherwise report their use.
os.environ["DO_NOT_TRACK"] = "1"


def open_market(name: str | None = None) -> "Market":
    """A stored market, to ask from Python. The name may be left out when there is only one."""
    from forecourt_app.answers.market import Market

    return Market(name)
