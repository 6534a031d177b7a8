"""What rivals did: their new adverts, cuts and exits."""

import datetime as dt
from dataclasses import dataclass

import pandas as pd
import sqlalchemy as sa

from db.changes import read_changed
from db.listings import read_in_order, read_prices
from forecourt.dictionary import table_named
from forecourt.display.phrases import count
from forecourt.errors import ForecourtError
from forecourt.history.matching import Likeness
from forecourt.history.record import days_on_market
from forecourt.liquidity.rivals import RIVAL_YEARS
from forecourt.listings.car import Car
from forecourt.markets import MarketRow
from forecourt.pricing.rating import Doubt
from forecourt.valuation.answering import Answered
from forecourt.valuation.changes import DAYS_BACK, Event, changes
from forecourt.valuation.filters import CarFilter
from forecourt_app.answers.filter_names import misspelt_names

_OF_THE_EVENT = ("date", "change", "price", "was")
# What `days_on_market` is worked out from.
_OF_ITS_DAYS = ("car_first_seen", "posted", "last_seen")


@dataclass(frozen=True)
class Changes:
    since: dt.date
    # The newest events of each kind, as the dictionary's table `changes`.
    table: pd.DataFrame
    # Of all events, by kind.
    counts: dict[str, int]
    notes: list[str]

    @property
    def summary(self) -> str:
        kinds = ", ".join(f"{number:,} {kind}" for kind, number in self.counts.items() if number)
        total = count(sum(self.counts.values()), "change")
        return f"{total} from {self.since} on{f': {kinds}' if kinds else ''}."


def find_changes(
    connection: sa.Connection,
    market: MarketRow,
    since: dt.date | str | None,
    wanted: CarFilter,
    stock: Answered | None,
    limit: int | None,
) -> Changes:
    """With a `stock`, only of its rivals: others' adverts for its models, within RIVAL_YEARS of its cars."""
    first_day, notes = _first_day(since, market.require_today()), []
    if stock is None:
        adverts = read_changed(connection, market, first_day, wanted)
    else:
        cars = [answer.car for answer in stock.answers]
        own_cars = set().union(*(car.stored_cars(Likeness.SAME) for car in stock.identified))
        adverts = read_changed(connection, market, first_day, wanted, {car.model_key for car in cars})
        adverts = adverts[_are_rivals(adverts, cars) & ~adverts["car"].isin(own_cars)]
        if unknown := sum(
            not each.car["family"] or each.doubt == Doubt.UNKNOWN_MODEL for each in stock.answers
        ):
            notes.append(f"The market does not know the model of {count(unknown, 'car')} in the stock list.")
    repriced = adverts[adverts["last_change"] >= pd.Timestamp(first_day)]
    events = changes(adverts, read_prices(connection, market, of=repriced), first_day)
    notes += misspelt_names(connection, market, wanted) if events.empty else wanted.notes
    shown = events.groupby("change").head(limit) if limit else events
    of_the_advert = [name for name in table_named("changes").columns if name not in _OF_THE_EVENT]
    stored = [*(name for name in of_the_advert if name != "days_on_market"), *_OF_ITS_DAYS]
    rated = read_in_order(connection, market, shown.index.unique().tolist(), only=stored)
    described = rated.assign(days_on_market=days_on_market(rated).astype(int)).loc[shown.index, of_the_advert]
    table = pd.concat([part.reset_index(drop=True) for part in (shown, described)], axis=1)
    counts = events["change"].value_counts()
    return Changes(
        first_day,
        wanted.with_distances(table),
        {kind.value: int(counts.get(kind, 0)) for kind in Event},
        notes,
    )


def _first_day(since: dt.date | str | None, today: dt.date) -> dt.date:
    if not since:
        return today - dt.timedelta(days=DAYS_BACK - 1)
    try:
        day = dt.date.fromisoformat(str(since)[:10])
    except ValueError:
        raise ForecourtError(f"Give the date as in 2026-07-01, not {str(since)[:40]!r}.") from None
    if day > today:
        raise ForecourtError(f"The market's newest day is {today}: give that date or an earlier one.")
    return day


def _are_rivals(adverts: pd.DataFrame, cars: list[Car]) -> pd.Series:
    """A car with no year has rivals of every year."""
    steps = range(-RIVAL_YEARS, RIVAL_YEARS + 1)
    near = {(car.model_key, car["year"] + step) for car in cars if car["year"] is not None for step in steps}
    is_near = [pair in near for pair in zip(adverts["model_key"], adverts["year"], strict=True)]
    of_any_year = {car.model_key for car in cars if car["year"] is None}
    return adverts["model_key"].isin(of_any_year) | pd.Series(is_near, adverts.index, bool)
