"""When most known cars change alike overnight, the source has changed and the market has not."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from forecourt.history.coverage import LEAST_RECURRING_SHARE, Feed
from forecourt.history.differences import Differences, Sighting, is_unseen, with_like_figures
from forecourt.history.entry import Entry
from forecourt.history.lookup import Lookup
from forecourt.history.record import Status
from forecourt.history.register import Register
from forecourt.history.same_car import key_of
from forecourt.history.sightings import Day, RecordedSnapshot
from forecourt.listings.record import Flag
from forecourt.listings.units import distance_factor

# It is no longer chance when this many cars move by one factor.
FEWEST_ALIKE = 5
# The smallest move that holds a snapshot, as a log ratio. A dealer's sale of 5% stays below it, and so does a
# day's exchange rate.
SMALLEST_CHANGE = 0.055
# Rounding moves each car's factor by up to about this.
FACTOR_TOLERANCE = 0.012
# No stock sells out between two looks. If this many live cars, and this share of them, are marked as sold at
# once, the source has changed.
FEWEST_SOLD, SOLD_SHARE = 20, 0.95
# The standard rates of VAT lie between these.
_VAT_FACTORS = (1.07, 1.28)

_Pairs = list[tuple[Entry, Sighting]]


class SourceChange(NamedTuple):
    what: str
    # The ISO date of its first day.
    since: str

    @property
    def cause(self) -> str:
        return (
            f"{self.what}. Nothing is learnt from it. Import the held files again, mended, with "
            "--replace, or give the source a market of its own. "
            f"If the change is real, run `forecourt accept {self.since}`"
        )


def find_changed_sources(
    day: Day, differences: Differences, register: Register, feeds: Mapping[str, Feed]
) -> dict[RecordedSnapshot, SourceChange]:
    """The snapshots from which nothing may be learnt, such as one with every price in cents.

    A feed stays held, even when few of its cars are known any more, until they show as they were.
    """
    changes, today = _judge_snapshots(differences, register), day.date.isoformat()
    since = dict.fromkeys(day.snapshots, today)
    for name, snapshots in day.feeds.items():
        feed, judged = feeds[name], [changes[snapshot] for snapshot in snapshots if snapshot in changes]
        if any(snapshot.accepted for snapshot in snapshots):
            feed.change = None
        elif judged:
            feed.change = next(filter(None, judged), None)
        feed.changed_on = (feed.changed_on or today) if feed.change else None
        for snapshot in snapshots:
            changes.setdefault(snapshot, feed.change)
            since[snapshot] = feed.changed_on or today
    return {
        snapshot: SourceChange(change, since[snapshot])
        for snapshot, change in changes.items()
        if change and not snapshot.accepted
    }


def _judge_snapshots(differences: Differences, register: Register) -> dict[RecordedSnapshot, str | None]:
    """Describe what changed in each snapshot, or give None. One with too few known cars is left out."""
    changes: dict[RecordedSnapshot, str | None] = {}
    by_snapshot = Lookup((each.snapshot, each) for each in differences.sightings)
    for snapshot, rows in differences.unchanged.items():
        sightings, unchanged = by_snapshot.find(snapshot), len(rows)
        pairs = [(sighting.nearest, sighting) for sighting in sightings if sighting.nearest]
        if 2 * (unchanged + len(pairs)) < len(snapshot.sightings):
            for described in _by_description(snapshot, rows, sightings, register):
                if len(described) > unchanged + len(pairs):
                    pairs, unchanged = described, 0
        if unchanged + len(pairs) >= FEWEST_ALIKE:
            found = [_change(name, moves, unchanged) for name, moves in _moves(pairs, register).items()]
            changes[snapshot] = "; ".join(filter(None, [*found, _all_sold(pairs, unchanged)])) or None
    return changes


def _by_description(
    snapshot: RecordedSnapshot, unchanged: np.ndarray, sightings: Sequence[Sighting], register: Register
) -> Iterator[_Pairs]:
    """Yield pairs of old listings and unknown rows, matched first by mileage and then by price.

    A site's relaunch may change its ids together with its units, so the ids cannot show the change.
    """
    unknown = [sighting for sighting in sightings if sighting.listing is None]
    unseen = is_unseen(register, [unchanged], sightings)
    if len(unknown) < FEWEST_ALIKE or not unseen.any():
        return
    for figure in ("mileage", "price"):
        way = ("site", "make", "model", "year", figure)
        old = Lookup((key_of(car, way), car) for car in with_like_figures(register, unseen, unknown, figure))
        new = Lookup((key_of(sighting, way), sighting) for sighting in unknown)
        pairs = [
            (cars[0].entry, new.find(key)[0])
            for key, cars in old.groups.items()
            if key[-1] is not None and len(cars) == len(new.find(key)) == 1
        ]
        if len(pairs) >= LEAST_RECURRING_SHARE * len(snapshot.sightings):
            yield pairs


def _moves(pairs: _Pairs, register: Register) -> dict[str, np.ndarray]:
    """The logs of each sighting's price and mileage over those of its listing, where both are known."""
    rows = register.rows(listing.number for listing, _ in pairs)
    figures = {
        "price": (register["known_price"][rows], [sighting.price for _, sighting in pairs]),
        "mileage": (register["mileage"][rows], [sighting.facts.get("mileage") for _, sighting in pairs]),
    }
    moves = {}
    for name, (before, shown) in figures.items():
        after = np.array(shown, float)
        is_known = (before > 0) & (after > 0)
        moves[name] = np.log(after[is_known] / before[is_known])
    return moves


def _all_sold(pairs: _Pairs, unchanged: int) -> str | None:
    were_live = [sighting for listing, sighting in pairs if listing.status == Status.LIVE]
    sold, live = sum(sighting.has_flag(Flag.SOLD) for sighting in were_live), len(were_live) + unchanged
    if sold < max(FEWEST_SOLD, SOLD_SHARE * live):
        return None
    return f"{sold:,} of {live:,} known cars are marked as sold at once, so the source has probably changed"


def _change(field: str, moves: np.ndarray, unchanged: int) -> str | None:
    """Describe the change if most known cars moved this field by one large factor, or return None."""
    if len(moves) <= unchanged:
        return None
    usual = np.quantile(np.append(moves, np.zeros(unchanged)), 0.5, method="lower")
    alike, known = moves[np.abs(moves - usual) <= FACTOR_TOLERANCE], len(moves) + unchanged
    if len(alike) < FEWEST_ALIKE or 2 * len(alike) <= known or abs(usual) < SMALLEST_CHANGE:
        return None
    factor = float(np.exp(np.median(alike)))
    return (
        f"{len(alike):,} of {known:,} known cars show {_figure(factor)} times their {field}, "
        f"so the source has probably changed {_cause(field, factor)}"
    )


def _figure(factor: float) -> str:
    return f"{factor:,.0f}" if factor >= 100 else f"{factor:.3g}"


def _cause(field: str, factor: float) -> str:
    def is_near(expected: float) -> bool:
        return abs(np.log(factor / expected)) <= FACTOR_TOLERANCE

    if is_near(10 ** round(np.log10(factor))):
        return "its scale, or how it writes numbers"
    if field == "mileage":
        if is_near(distance_factor("km", "mi")):
            return "from km to miles (--unit mi)"
        return "from miles to km (--unit km)" if is_near(distance_factor("mi", "km")) else "its unit"
    if _VAT_FACTORS[0] <= max(factor, 1 / factor) <= _VAT_FACTORS[1]:
        return f"from {'gross to net' if factor < 1 else 'net to gross'} prices, or its currency"
    return "its currency"
