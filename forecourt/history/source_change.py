"""When most known cars change alike overnight, the source has changed and the market has not."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from forecourt.history.coverage import LEAST_RECURRING_SHARE, Feed
from forecourt.history.naming import Naming
from forecourt.history.record import Status
from forecourt.history.register import Register
from forecourt.history.sightings import Day
from forecourt.listings.record import Flag, has_flag
from forecourt.listings.units import distance_factor

# So many cars do not move by one factor by chance.
FEWEST_ALIKE = 5
# In logs. A dealer's sale of 5% passes, and so does a day's exchange rate.
SMALLEST_CHANGE = 0.055
# Rounding moves each car's factor by up to about this.
ALIKE = 0.012
# No stock sells out between two looks.
FEWEST_SOLD, SOLD_SHARE = 20, 0.95
ACCEPT_COMMAND = "forecourt accept"
# The standard rates of VAT lie between these.
_VAT_FACTORS = (1.07, 1.28)


def hold_changed_sources(
    day: Day, naming: Naming, register: Register, feeds: Mapping[str, Feed]
) -> dict[int, str]:
    """The looks from which nothing may be learnt, each with its cause and remedy.

    A feed stays held, even when few of its cars are known any more, until they show as they were.
    """
    changes = _find_changes(naming, register)
    since = dict.fromkeys(day.looks, day.date.isoformat())
    for name, numbers in day.feeds.items():
        feed, judged = feeds[name], [changes[number] for number in numbers if number in changes]
        if any(day.looks[number].accepted for number in numbers):
            feed.change = None
        elif judged:
            feed.change = next(filter(None, judged), None)
        feed.changed_on = (feed.changed_on or day.date.isoformat()) if feed.change else None
        changes = dict.fromkeys(numbers, feed.change) | changes
        since |= dict.fromkeys(numbers, feed.changed_on) if feed.changed_on else {}
    return {
        number: f"{change}. Nothing is learnt from it. Import the held files again, mended, with "
        f"--replace, or give the source a market of its own. "
        f"If the change is real, run `{ACCEPT_COMMAND} {since[number]}`"
        for number, change in changes.items()
        if change and not day.looks[number].accepted
    }


def _find_changes(naming: Naming, register: Register) -> dict[int, str | None]:
    """For each look with enough known cars to tell: what has changed and its likely cause, or None."""
    changes: dict[int, str | None] = {}
    for _, sightings in naming.sightings.groupby("look"):
        known = sightings[sightings["nearest"] >= 0]
        if 2 * len(known) < len(sightings):
            known = max([known, *_by_description(sightings, naming.fresh, register)], key=len)
        if len(known) >= FEWEST_ALIKE:
            moves = _moves(known, naming.fresh, register)
            found = [
                *(_change(name, moves[name]) for name in moves),
                _all_sold(known, naming.fresh, register),
            ]
            changes[int(sightings["look"].iloc[0])] = "; ".join(filter(None, found)) or None
    return changes


def _by_description(
    sightings: pd.DataFrame, fresh: pd.DataFrame, register: Register
) -> Iterator[pd.DataFrame]:
    """A relaunch changes the ids too. Then the cars are known by their mileage, or else by their price."""
    unknown = sightings[sightings["row"] < 0]
    if len(unknown) < FEWEST_ALIKE or not len(rows := register.unseen(sightings)):
        return
    facts = ["site", "make", "model", "year", "mileage"]
    new = unknown.drop(columns="nearest").join(fresh[facts], on="digest")
    old = register.cars(rows, facts).assign(price=register.track["known_price"][rows], nearest=rows)
    for figure in ("mileage", "price"):
        on = [*facts[:-1], figure]
        ours, theirs = (cars.dropna(subset=figure).drop_duplicates(on, keep=False) for cars in (new, old))
        if len(pairs := ours.merge(theirs[[*on, "nearest"]], on=on)) >= LEAST_RECURRING_SHARE * len(
            sightings
        ):
            yield pairs


def _moves(known: pd.DataFrame, fresh: pd.DataFrame, register: Register) -> pd.DataFrame:
    """The log of each sighting's price and mileage over those of its `nearest` listing."""
    rows, places = known["nearest"].to_numpy(), fresh.index.get_indexer(pd.Index(known["digest"]))
    mileage, price = np.ones(len(known)), known["price"] / register.track["known_price"][rows]
    if (described := places >= 0).any():
        before = register.cars(rows[described], ["mileage"])["mileage"]
        mileage[described] = fresh["mileage"].to_numpy()[places[described]] / before.where(before > 0)
    factors = pd.DataFrame({"price": price, "mileage": mileage})
    return pd.DataFrame(np.log(factors.where(factors > 0)))


def _all_sold(known: pd.DataFrame, fresh: pd.DataFrame, register: Register) -> str | None:
    live = known["digest"][register.track["status"][known["nearest"]] == Status.LIVE.value]
    sold = live.isin(fresh.index[has_flag(fresh, Flag.SOLD)]).sum()
    if sold < max(FEWEST_SOLD, SOLD_SHARE * len(live)):
        return None
    return (
        f"{sold:,} of {len(live):,} known cars are marked as sold at once, so the source has probably changed"
    )


def _change(field: str, moves: pd.Series) -> str | None:
    moves = moves.dropna()
    usual = moves.quantile(0.5, interpolation="lower")
    alike = moves[(moves - usual).abs() <= ALIKE]
    if len(alike) < FEWEST_ALIKE or 2 * len(alike) <= len(moves) or abs(usual) < SMALLEST_CHANGE:
        return None
    factor = float(np.exp(alike.median()))
    return (
        f"{len(alike):,} of {len(moves):,} known cars show {_figure(factor)} times their {field}, "
        f"so the source has probably changed {_cause(field, factor)}"
    )


def _figure(factor: float) -> str:
    return f"{factor:,.0f}" if factor >= 100 else f"{factor:.3g}"


def _cause(field: str, factor: float) -> str:
    def is_near(expected: float) -> bool:
        return abs(np.log(factor / expected)) <= ALIKE

    if is_near(10 ** round(np.log10(factor))):
        return "its scale, or how it writes numbers"
    if field == "mileage":
        if is_near(distance_factor("km", "mi")):
            return "from km to miles (--unit mi)"
        return "from miles to km (--unit km)" if is_near(distance_factor("mi", "km")) else "its unit"
    if _VAT_FACTORS[0] <= max(factor, 1 / factor) <= _VAT_FACTORS[1]:
        return f"from {'gross to net' if factor < 1 else 'net to gross'} prices, or its currency"
    return "its currency"
