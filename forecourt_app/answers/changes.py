"""What rivals did: their new adverts, cuts and exits."""

import datetime as dt
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd
import sqlalchemy as sa

from db.changes import read_changed
from db.listings import read_in_order, read_prices
from forecourt.dictionary import table_named
from forecourt.display.phrases import car_name, count
from forecourt.errors import ForecourtError
from forecourt.history.record import days_on_market
from forecourt.markets import MarketRow
from forecourt.pricing.rating import Doubt
from forecourt.valuation.answering import Answered
from forecourt.valuation.changes import DAYS_BACK, Event, changes
from forecourt.valuation.close_rivals import close_rivals
from forecourt.valuation.filters import CarFilter
from forecourt_app.answers.filter_names import filter_notes

# Some dealers move a price by ten euros a day to stay at the top of a list. That is no news to a rival.
LEAST_MOVE = 0.005
_OF_OWN_CAR = ("your_id", "your_car", "your_mileage", "your_price")
_OF_THE_EVENT = ("date", "change", "price", "was")
# What `days_on_market` is worked out from.
_OF_ITS_DAYS = ("car_first_seen", "posted", "last_seen")


class Stock(NamedTuple):
    answered: Answered
    stock_numbers: Sequence[str | None]


@dataclass(frozen=True)
class Changes:
    since: dt.date
    # The newest events of each kind, as the dictionary's table `changes`.
    table: pd.DataFrame
    # The number of events of each kind, including those that `table` leaves out.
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
    stock: Stock | None,
    limit: int | None,
) -> Changes:
    """List the changes from `since` on, up to `limit` of each kind.

    With a `stock`, it lists all the changes of each car's close rivals, car by car, and ignores `limit`.
    """
    first_day, notes = _first_day(since, market.require_today()), []
    if stock is None:
        events = read_events(connection, market, first_day, wanted)
        shown = events.groupby("change").head(limit) if limit else events
    else:
        answers = stock.answered.answers
        models = {each.car.model_key for each in answers}
        # A filter must not change which adverts are the close rivals.
        events = _by_own_car(stock, read_events(connection, market, first_day, CarFilter(), models))
        if wanted != CarFilter():
            events = events[
                events.index.isin(read_changed(connection, market, first_day, wanted, models).index)
            ]
        shown = events
        if unknown := sum(not each.car["family"] or each.doubt == Doubt.UNKNOWN_MODEL for each in answers):
            notes.append(f"The market does not know the model of {count(unknown, 'car')} in the stock list.")
    notes += filter_notes(connection, market, wanted, not events.empty)
    of_the_advert = [
        name for name in table_named("changes").columns if name not in (*_OF_THE_EVENT, *_OF_OWN_CAR)
    ]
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


def read_events(
    connection: sa.Connection,
    market: MarketRow,
    since: dt.date,
    wanted: CarFilter,
    model_keys: Collection[str] | None = None,
) -> pd.DataFrame:
    adverts = read_changed(connection, market, since, wanted, model_keys)
    repriced = adverts[adverts["last_change"] >= pd.Timestamp(since)]
    return changes(adverts, read_prices(connection, market, of=repriced), since)


def _by_own_car(stock: Stock, events: pd.DataFrame) -> pd.DataFrame:
    """Pair each of the dealer's cars with its close rivals' events. Both keep their order."""
    own = [
        (number, car_name(each.car), each.car["mileage"], each.price)
        for number, each in zip(stock.stock_numbers, stock.answered.answers, strict=True)
    ]
    types = table_named("changes").types
    cars = pd.DataFrame(own, columns=list(_OF_OWN_CAR)).astype({name: types[name] for name in _OF_OWN_CAR})
    rivals = close_rivals(stock.answered, events.index)[["place", "listing"]].join(cars, on="place")
    events = events[~((events["price"] / events["was"] - 1).abs() < LEAST_MOVE)]
    paired = rivals.merge(events.assign(order=range(len(events))), left_on="listing", right_index=True)
    return paired.sort_values(["place", "order"]).set_index("listing")[[*_OF_OWN_CAR, *_OF_THE_EVENT]]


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
