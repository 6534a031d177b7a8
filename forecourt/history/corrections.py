"""Which stored snapshot a correction replaces: one, of one day, or the user is asked."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from forecourt.errors import ForecourtError
from forecourt.history.same_car import ID_FACTS, id_evidence
from forecourt.listings.snapshot import Kind, Snapshot

_NAMED = 5


@dataclass(frozen=True, eq=False)
class Earlier:
    """An imported snapshot of the correction's site, and of its day or of none."""

    number: int
    day: dt.date
    origin: str
    # Its rows under ids that the correction has too: `id`, `price` and ID_FACTS.
    shared: pd.DataFrame
    listings: int


def corrected(correction: Snapshot, earlier: Sequence[Earlier]) -> Earlier | None:
    """The one that mostly holds the correction's cars. Failing that, the one with its file name.

    Without ids, or with a column put right, a corrected row looks like another car.
    """
    cars = correction.listings.drop_duplicates("id").set_index("id")
    namesakes = [old for old in earlier if old.origin == correction.origin]
    overlapping = [old for old in earlier if 2 * len(old.shared) > min(old.listings, len(cars))]
    alike = [old for old in overlapping if _has_same_cars(old.shared, cars)]
    fitting = [
        old for old in earlier if old in alike or (old in namesakes and (old in overlapping or not alike))
    ]
    if correction.kind == Kind.FILE:
        # It has ids and a date, so a name alone does not make it another day's.
        fitting = [old for old in fitting if old in overlapping or old.day == correction.day]
    if not correction.date_assumed:
        fitting = [old for old in fitting if old.day == correction.day] or fitting
    fitting = [old for old in fitting if old in namesakes] or fitting
    if len({old.day for old in fitting}) > 1:
        raise ForecourtError(
            f"{correction.origin} could correct any of {len(fitting)} imports ({_listed(fitting)}): "
            "say which day with --date. Nothing was changed."
        )
    if len(fitting) > 1 or (overlapping and not fitting):
        raise ForecourtError(
            f"It is unclear what {correction.origin} corrects ({_listed(fitting or overlapping)}): "
            "take the wrong one out with `forecourt remove import`, and leave --replace out."
        )
    return fitting[0] if fitting else None


def _has_same_cars(shared: pd.DataFrame, cars: pd.DataFrame) -> bool:
    return id_evidence(shared, cars[[*ID_FACTS, "price"]].loc[shared["id"]])["is_other"].mean() < 0.5


def _listed(earlier: Sequence[Earlier]) -> str:
    newest = sorted(earlier, key=lambda old: old.day, reverse=True)
    return ", ".join(f"{old.origin} of {old.day}" for old in newest[:_NAMED]) + ", ..." * (
        len(newest) > _NAMED
    )
