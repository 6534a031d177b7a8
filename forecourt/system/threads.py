"""Sets up the numeric libraries, in the processes that are Forecourt's own."""

import os


def use_one_thread() -> None:
    """Limit the numeric libraries to one thread. Call this before numpy is imported, or it has no effect.

    With several threads on a busy machine, their spinning waits have made a two-second fit take five minutes.
    """
    for pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(pool, "1")
    # Arrow's own allocator is made for many threads, and keeps about 40 MB that numpy cannot use.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
