"""How well exits are found in a real panel that flickers, once it is thinned to flicker in other ways.

    uv run python -m benchmarks.thinned_exits PANEL_FOLDER

The panel's carried and sold rows are left out, so that only absence tells of an exit. The figures are those
of all the cut-offs together.
"""

import datetime as dt
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from forecourt.history.ledger import Ledger
from forecourt.history.record import Status
from forecourt.history.sightings import fingerprints
from forecourt.listings.snapshot import Snapshot
from forecourt.sources.files.options import ImportOptions
from forecourt.sources.files.snapshots import read_import
from tests.history.in_memory import days_of

LONG_GONE = dt.timedelta(days=28)
CUT_OFFS = (0.35, 0.5, 0.65, 0.8)


def _chance(names: pd.Series, day: int) -> np.ndarray:
    return fingerprints(f"{name} {day}" for name in names) % 1000 / 1000


# Which of a day's rows each way keeps.
THINNINGS: dict[str, Callable[[pd.DataFrame, int], np.ndarray]] = {
    "as it is": lambda rows, day: np.ones(len(rows), bool),
    "70% of the rows": lambda rows, day: _chance(rows["id"], day) < 0.7,
    "40% of the rows": lambda rows, day: _chance(rows["id"], day) < 0.4,
    "hidden for days on end": lambda rows, day: _chance(rows["id"], day // 5) < 0.7,
    "half of the models": lambda rows, day: _chance(rows["model"], day) < 0.5,
    "every third day": lambda rows, day: np.full(len(rows), day % 3 == 0),
}


def exit_figures(days: list[Snapshot], thinning: str) -> dict[str, float]:
    kept = (
        replace(day, listings=day.listings[THINNINGS[thinning](day.listings, n)])
        for n, day in enumerate(days)
    )
    days = [day for day in kept if len(day.listings)]
    last_seen = pd.Series({name: day.day for day in days for name in day.listings["id"]})
    ledger, seen_again, found = Ledger(), [], []
    cut_offs = [days[int(share * len(days))].day for share in CUT_OFFS]
    for day in days_of(day for day in days if day.day <= cut_offs[-1]):
        ledger.advance(day)
        if day.date in cut_offs:
            listings = ledger.listings
            is_gone, last = (listings["status"] == Status.GONE).to_numpy(), last_seen[listings["id"]]
            seen_again += (last[is_gone] > day.date).tolist()
            found += is_gone[last <= day.date - LONG_GONE].tolist()
    return {"gone, but seen again": 100 * np.mean(seen_again), "long gone, and gone": 100 * np.mean(found)}


def _really_seen(day: Snapshot) -> Snapshot:
    rows = day.listings
    is_seen = (rows["posted"] >= pd.Timestamp(day.day)) & rows["flags"].isna()
    return replace(day, listings=rows.assign(posted=rows["posted"].mask(is_seen))[is_seen])


def main(panel: str) -> None:
    days = list(map(_really_seen, read_import([Path(panel)], ImportOptions("USD", "mi")).snapshots))
    with ProcessPoolExecutor() as pool:
        figures = list(pool.map(partial(exit_figures, days), THINNINGS))
    print(pd.DataFrame(figures, list(THINNINGS)).round(1))


if __name__ == "__main__":
    main(*sys.argv[1:])
