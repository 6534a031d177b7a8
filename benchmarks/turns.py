"""Whether fair prices follow a market that has just turned.

    uv run python -m benchmarks.turns [PANEL_FOLDER CURRENCY UNIT CUT_OFF...]

A model is trained on the adverts up to a cut-off, and rates those that are new in the next few days.
Without a panel, the markets are made up: their prices move one way for months, and then the other.
"""

import datetime as dt
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.real_adverts import history_of
from forecourt.listings.record import Unit
from forecourt.pricing.accuracy import accuracy
from forecourt.pricing.observations import found_in_place, observations
from forecourt.pricing.rating import rate
from forecourt.pricing.training import train
from forecourt.simulation.market import UNIT, Scenario, Truth, simulate
from tests.history.in_memory import derive_history

NEXT_DAYS = 5
TURN_DAY = 90
# The daily move in log price, before the turn and after it.
SLOPES = {"calm": (0, 0), "falls, then rises": (-0.001, 0.002), "rises, then falls": (0.0005, -0.002)}
DAYS_SINCE_TURN = (10, 21, 35)


@dataclass(frozen=True)
class Turning(Scenario):
    slopes: tuple[float, float] = (0, 0)

    def level(self, numbers: np.ndarray | int) -> np.ndarray:
        before, after = self.slopes
        return np.exp(before * np.minimum(numbers, TURN_DAY) + after * np.maximum(numbers - TURN_DAY, 0))


def next_days(
    listings: pd.DataFrame, cut_off: dt.date, unit: Unit, truth: Truth | None = None
) -> dict[str, float]:
    days_later = (listings["first_seen"] - pd.Timestamp(cut_off)).dt.days
    model = train(listings[days_later <= 0], cut_off, unit)
    new = observations(listings[days_later.between(1, NEXT_DAYS)])
    new = new[~model.has_seen(new) & (found_in_place(new) <= 0)]
    rated = rate(model, model.calibration, new, model.estimate(new))
    figures = accuracy(new["price"], rated["fair_price"], rated["low"], rated["high"])
    if truth:
        figures["level_error"] = 100 * (rated["fair_price"] / truth.fair_price(new, cut_off) - 1).median()
    return figures


def made_up() -> Iterator[dict]:
    for seed, (name, slopes) in enumerate(SLOPES.items()):
        days = TURN_DAY + max(DAYS_SINCE_TURN) + NEXT_DAYS + 1
        market = simulate(Turning(seed=seed, stock=700, days=days, price_spread=0.04, slopes=slopes))
        listings = derive_history(market.snapshots()).listings
        for since in DAYS_SINCE_TURN:
            cut_off = market.days[TURN_DAY + since]
            yield {"made-up market": name, "days since": since} | next_days(
                listings, cut_off, UNIT, market.truth
            )


def on_panel(folder: str, currency: str, unit: Unit, *cut_offs: str) -> Iterator[dict]:
    listings = history_of(Path(folder), currency, unit).listings
    for day in cut_offs:
        yield {"cut-off": day} | next_days(listings, dt.date.fromisoformat(day), unit)


if __name__ == "__main__":
    rows = on_panel(*sys.argv[1:]) if sys.argv[1:] else made_up()
    print(pd.DataFrame(rows).round(2).to_string(index=False))
