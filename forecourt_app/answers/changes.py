"""What rivals did: their new adverts, cuts and exits."""

import datetime as dt
from dataclasses import dataclass

import pandas as pd
import sqlalchemy as sa

from db.changes import read_changed
from db.listings import read_in_order, read_prices
from db.markets import MarketRow
from forecourt.display.phrases import count
from forecourt.errors import ForecourtError
from forecourt.history.record import days_on_market
from forecourt.history.same_car import Match
from forecourt.liquidity.rivals import RIVAL_YEARS
from forecourt.listings.names import model_keys
from forecourt.pricing.rating import Doubt
from forecourt.sources.files.cars import CarsReading
from forecourt.valuation.changes import DAYS_BACK, Event, changes
from forecourt.valuation.filters import CarFilter
from forecourt_app.answers.misspelt import misspelt_names
from forecourt_app.answers.valuations import value_cars

# As the advert stands today.
_OF_THE_ADVERT = (
    *("id", "make", "model", "trim", "year", "mileage", "location", "status", "days_on_market"),
    *("fair_price", "rating", "url", "site", "key", "firmness"),
)


@dataclass(frozen=True)
class Changes:
    since: dt.date
    # The newest events of each kind: `date`, `change`, `price`, `was` and _OF_THE_ADVERT.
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
    stock: CarsReading | None,
    limit: int | None,
) -> Changes:
    """With a `stock`, only of its rivals: others' adverts for its models, within RIVAL_YEARS of its cars."""
    first_day, notes = _first_day(since, market.require_today()), []
    if stock is None:
        adverts = read_changed(connection, market, first_day, wanted)
    else:
        own = value_cars(connection, market, stock)
        adverts = read_changed(connection, market, first_day, wanted, of=own.cars)
        adverts = adverts[_are_rivals(adverts, own.cars) & ~adverts["car"].isin(own.stored_cars(Match.SAME))]
        if unknown := int((own.cars["family"].isna() | (own.cars["doubt"] == Doubt.UNKNOWN_MODEL)).sum()):
            notes.append(f"The market does not know the model of {count(unknown, 'car')} in the stock list.")
    events = changes(adverts, read_prices(connection, market, of=adverts), first_day)
    if events.empty:
        notes += misspelt_names(connection, market, wanted)
    shown = events.groupby("change").head(limit) if limit else events
    rated = read_in_order(connection, market, shown.index.unique().tolist())
    described = rated.assign(days_on_market=days_on_market(rated)).loc[shown.index, list(_OF_THE_ADVERT)]
    table = pd.concat([part.reset_index(drop=True) for part in (shown, described)], axis=1)
    counts = events["change"].value_counts()
    return Changes(first_day, table, {kind.value: int(counts.get(kind, 0)) for kind in Event}, notes)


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


def _are_rivals(adverts: pd.DataFrame, cars: pd.DataFrame) -> pd.Series:
    """A car with no year has rivals of every year."""
    keys, years = model_keys(cars), cars["year"]
    near = {
        (key, year + step)
        for key, year in zip(keys, years, strict=True)
        for step in range(-RIVAL_YEARS, RIVAL_YEARS + 1)
    }
    is_near = [pair in near for pair in zip(adverts["model_key"], adverts["year"], strict=True)]
    return adverts["model_key"].isin(keys[years.isna()]) | pd.Series(is_near, adverts.index, bool)
