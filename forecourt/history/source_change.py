"""When most known cars change alike overnight, the source has changed and the market has not."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from forecourt.history.coverage import Feed
from forecourt.history.naming import Naming
from forecourt.history.register import Register
from forecourt.history.sightings import Day
from forecourt.listings.units import distance_factor

# So many cars do not move by one factor by chance.
FEWEST_ALIKE = 5
# In logs. A dealer's sale of 5% passes, and so does a day's exchange rate.
SMALLEST_CHANGE = 0.055
# Rounding moves each car's factor by up to about this.
ALIKE = 0.012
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
        number: f"{change}. Nothing is learnt from it. Mend the source and `import --replace` the day, "
        f"or give it a market of its own. If the change is real, run `{ACCEPT_COMMAND} {since[number]}`"
        for number, change in changes.items()
        if change and not day.looks[number].accepted
    }


def _find_changes(naming: Naming, register: Register) -> dict[int, str | None]:
    """For each look with enough known cars to tell: what has changed and its likely cause, or None."""
    known = naming.sightings[naming.sightings["nearest"] >= 0]
    rows, places = known["nearest"].to_numpy(), naming.fresh.index.get_indexer(pd.Index(known["digest"]))
    mileage = np.ones(len(known))
    if (described := places >= 0).any():
        before = register.cars(rows[described], ["mileage"])["mileage"]
        mileage[described] = naming.fresh["mileage"].to_numpy()[places[described]] / before.where(before > 0)
    factors = pd.DataFrame(
        {"price": known["price"] / register.track["known_price"][rows], "mileage": mileage}
    )
    changes: dict[int, str | None] = {}
    for look, moves in np.log(factors.where(factors > 0)).groupby(known["look"]):
        if len(moves) >= FEWEST_ALIKE:
            changes[look] = "; ".join(filter(None, (_change(name, moves[name]) for name in moves))) or None
    return changes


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
