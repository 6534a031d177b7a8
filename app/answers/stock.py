"""A dealer's morning list."""

from dataclasses import dataclass

import pandas as pd
import sqlalchemy as sa

from app.answers.valuation import caveats, value_cars
from app.answers.wording import as_of
from db.listings import read_in_order
from db.lookups import with_history_of, with_stored_history
from db.markets import MarketRow
from db.rivals import read_rivals
from forecourt.display.phrases import ASKING, count
from forecourt.display.tables import to_xlsx
from forecourt.errors import ForecourtError
from forecourt.history.record import days_on_market
from forecourt.liquidity.hazard import ODDS_COLUMNS
from forecourt.liquidity.ladder import ASSOCIATION, price_for_days
from forecourt.listings.record import DAY, NUMBER, TEXT
from forecourt.sources.files.cars import CarsReading
from forecourt.valuation.stock import own_adverts, standing

TARGET_DAYS, LONGEST_TARGET = 30, 365
# Or an empty cell. A leading zero, or a sixteenth digit, would be lost in a spreadsheet's number.
_WHOLE_NUMBER = r"(0|[1-9][0-9]{0,14})?"


@dataclass(frozen=True)
class StockReview:
    """The frames share an index: a row for each row of the file."""

    # The file's own cells.
    given: pd.DataFrame
    # As they were read, with the history of the dealer's own adverts.
    cars: pd.DataFrame
    answers: pd.DataFrame
    notes: list[str]

    @property
    def table(self) -> pd.DataFrame:
        """The file's columns, then the answers. A file's column of the same name gives way."""
        given = self.given.drop(columns=self.answers.columns, errors="ignore")
        return pd.concat([given, self.answers], axis=1)

    def workbook(self) -> bytes:
        table = self.table
        for name in self.given.columns.difference(self.answers.columns):
            if table[name].fillna("").str.fullmatch(_WHOLE_NUMBER).all():
                table[name] = pd.to_numeric(table[name])
        return to_xlsx(table, self.notes)


def review_stock(
    connection: sa.Connection, market: MarketRow, read: CarsReading, days: int | None = None
) -> StockReview:
    days = TARGET_DAYS if days is None else days
    if not 1 <= days <= LONGEST_TARGET:
        raise ForecourtError(f"Give the target as 1 to {LONGEST_TARGET} days.")
    stock = read.cars.reindex(columns=["cost", "days_in_stock"]).astype(NUMBER)
    live = read_rivals(connection, market, read.cars)
    cars, own = _with_own_adverts(connection, market, read.cars, live)
    advertised = cars["key"].notna() if "key" in cars else pd.Series(False, cars.index)
    if advertised.any():
        # An undated advert seen in a sample says nothing of how long it has stood.
        is_timed = cars["watched"] | cars["posted"].notna()
        stock["days_in_stock"] = stock["days_in_stock"].fillna(days_on_market(cars).where(is_timed))
    # The odds depend on how long a car has stood. Its advert, where there is one, knows that better.
    since = pd.Timestamp(market.require_today()) - pd.to_timedelta(stock["days_in_stock"].clip(0, 9999), "D")
    cars["posted"] = cars["posted"].fillna(since.mask(advertised)).astype(DAY)

    valuer, valued = value_cars(connection, market, cars)
    sure = valued["fair_price"].where(valued["doubt"].isna())
    hazard, context = valuer.models.hazard, valuer.context
    suggested = price_for_days(hazard, valued.assign(fair_price=sure), context, valuer.day, days)
    answers = pd.concat(
        [
            valued[["fair_price", "low", "high"]],
            valued["rating"].fillna(valued["doubt"]),
            valued[list(ODDS_COLUMNS)],
            (valued["price"] / sure).round(3).rename("price_to_value"),
            standing(valued, live[live["excluded"].isna() & ~live["car"].isin(own)]),
            context.days_supply(valued).round().rename("days_supply"),
            stock["days_in_stock"],
            suggested[["suggested_price", "suggested_days"]],
        ],
        axis=1,
    )
    if "cost" in read.cars:
        answers["margin"] = valued["price"] - stock["cost"]
        answers["suggested_margin"] = answers["suggested_price"] - stock["cost"]
    answers = answers.assign(
        no_suggestion=suggested["reason"],
        own_advert=cars.get("key", pd.Series(index=cars.index, dtype=TEXT)),
        problem=pd.Series(read.problems, cars.index, TEXT),
        as_of=valuer.day,
    )
    notes = [as_of(market, valuer.day), ASKING, *caveats(valuer)]
    if answers["suggested_price"].notna().any():
        notes += [f"At the suggested price, half of such cars go within {count(days, 'day')}.", ASSOCIATION]
    return StockReview(read.table, valued, answers, notes)


def _with_own_adverts(
    connection: sa.Connection, market: MarketRow, cars: pd.DataFrame, live: pd.DataFrame
) -> tuple[pd.DataFrame, set[str]]:
    """The cars with their adverts' history, and every stored car that may be one of them."""
    named = with_stored_history(connection, market, cars)
    known = named["key"].notna() if "key" in named else pd.Series(False, cars.index)
    pairs = own_adverts(cars[~known], live[~live["car"].isin(named.get("car", []))])
    likeliest = pairs.drop_duplicates("row").set_index("row")["advert"].astype("Int64")
    adverts = read_in_order(connection, market, likeliest.unique().tolist())
    alike = with_history_of(cars[~known], adverts, likeliest.reindex(cars.index[~known]))
    matched = pd.concat([named[known], alike]).loc[cars.index]
    if "watched" in matched:
        matched["watched"] = matched["watched"].eq(True)
    return matched, {*live["car"].loc[pairs["advert"]], *named.get("car", pd.Series()).dropna()}
