"""The tables of `forecourt export`, each read as of one moment."""

import datetime as dt
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, get_args

import pandas as pd
import sqlalchemy as sa

from db.days import read_days
from db.drift import list_measures
from db.filtering import any_matches, matches
from db.forecasts import read_forecasts
from db.listings import (
    rated_listings,
    read_columns,
    read_lean_listings,
    read_looked_days,
    read_prices,
    read_rated,
)
from db.margins import list_margins
from db.models import list_versions, read_versions
from db.past import champion_on, go_back
from db.ratings import load_models
from db.snapshots import count_days, last_snapshot_day, list_snapshots
from forecourt.dictionary import table_named
from forecourt.display.phrases import as_of
from forecourt.display.tables import with_notes
from forecourt.errors import ForecourtError, refuse_unknown
from forecourt.exports import panel
from forecourt.exports.accuracy import accuracy_table
from forecourt.exports.groups import By
from forecourt.exports.index import depreciation_table, index_table
from forecourt.exports.segments import Period, segment_table
from forecourt.exports.spells import FACTS, spell_table
from forecourt.history.record import History
from forecourt.listings.record import DESCRIPTION, RESOLVED
from forecourt.markets import MarketRow
from forecourt.pricing.crowds import CROWD_COLUMNS
from forecourt.pricing.model import PriceModel
from forecourt.valuation.filters import FILTERS, CarFilter
from forecourt_app.answers.filter_names import misspelt_names
from forecourt_app.answers.kept_stock_review import advice_table
from forecourt_app.answers.listing_table import listing_table
from forecourt_app.upkeep.rating import refresh_ratings

ONE_DAY = "The market has been seen on one day only, so no absence or change can show yet."
BY_PRICE = "A price filter goes by the last price, and so picks cars by their outcome: estimates are biased."

_ROWS_AT_ONCE = 100_000
# A large market's whole rows take gigabytes, so each table reads only the columns that it needs.
_ALWAYS_READ = (
    *("car", "excluded", "watched", "first_seen", "absent_before"),
    *("first_price", "price", "make", "family", "year", "month", "mileage"),
)
_OF_SPELLS = ("status", "censored", "posted", "last_seen", "absent_since", "scope", "wait_days")
_PRICED = (*(name for name in DESCRIPTION if name != "url"), *RESOLVED, "extras")


@dataclass(frozen=True)
class Selection:
    """The options of an export."""

    wanted: CarFilter = field(default_factory=CarFilter)
    since: dt.date = dt.date.min
    until: dt.date = dt.date.max
    as_of: dt.date | None = None
    columns: Sequence[str] | None = None
    by: By | None = None
    period: Period | None = None

    @classmethod
    def read(
        cls, name: str, given: Mapping[str, Any], read_filter: Callable[[Mapping[str, Any]], CarFilter]
    ) -> "Selection":
        """Read the options from keywords, and refuse any that the table cannot use."""
        refuse_unknown([name], list(_TABLES), "table")
        given = {option: value for option, value in given.items() if value is not None}
        refuse_unknown(given, [*FILTERS, "since", "until", "as_of", "columns", "by", "period"], "option")
        if unused := sorted(given.keys() - {"since", "until", "as_of", "columns", *_TABLES[name].options}):
            raise ForecourtError(f"The {name} table takes no {unused[0].replace('_', ' ')}: leave it out.")
        for option, choices in {"by": By, "period": Period}.items():
            refuse_unknown([str(given[option])] if option in given else [], get_args(choices), "choice")
        wanted = read_filter({option: given.pop(option) for option in FILTERS if option in given})
        given |= {
            option: read_day(option, given[option]) for option in given.keys() & {"since", "until", "as_of"}
        }
        if "columns" in given:
            given["columns"] = _column_names(given["columns"])
        if (selection := cls(wanted, **given)).since > selection.until:
            raise ForecourtError("The range's first day is after its last: swap them.")
        return selection


@dataclass(frozen=True)
class Export:
    # The table in parts, which are read on demand. There is at least one, and all have the same columns.
    parts: Iterator[pd.DataFrame]
    notes: list[str]


def export(connection: sa.Connection, market: MarketRow, name: str, selection: Selection) -> Export:
    """Build one table.

    A past `as_of` puts temporary tables in place of the stored ones, so afterwards the connection is of no
    use for questions about today.
    """
    kind, described = _TABLES[name], table_named(name)
    if name != "listings":
        refuse_unknown(selection.columns or [], list(described.columns), "column")
    is_past = selection.as_of and selection.as_of < (last_snapshot_day(connection, market) or dt.date.min)
    if is_past and selection.as_of:
        market = go_back(connection, market, selection.as_of)
    source = _Source(connection, market, selection, bool(is_past))
    has_rows = not kind.options or any_matches(connection, market, selection.wanted)
    built = kind.build(source) if has_rows else pd.DataFrame()
    parts = _in_parts(built) if isinstance(built, pd.DataFrame) else (part for part in built if len(part))
    first = next(parts, pd.DataFrame())

    def finished(part: pd.DataFrame) -> pd.DataFrame:
        part = described.typed(part)
        if kind.dated_by:
            starts, ends = (part[column].to_numpy("datetime64[D]") for column in kind.dated_by)
            part = part[(ends >= selection.since) & (starts <= selection.until)].reset_index(drop=True)
        refuse_unknown(selection.columns or [], list(part.columns), "column")
        return with_notes(part[list(selection.columns or part.columns)], [])

    notes, first, others = first.attrs.get("notes", []), finished(first), filter(len, map(finished, parts))
    # The range of dates may leave nothing of the first part.
    first = first if len(first) else next(others, first)
    return Export(chain([first], others), source.notes(name, notes, has_rows, first.empty))


@dataclass(frozen=True)
class _Source:
    """Builds each table, in a method of the table's name."""

    connection: sa.Connection
    market: MarketRow
    selection: Selection
    is_past: bool

    def listings(self) -> pd.DataFrame:
        if self.is_past and self.market.champion:
            refresh_ratings(self.connection, self.market)
        query = rated_listings(self.market).where(matches(self.selection.wanted))
        table = listing_table(
            self.selection.wanted.with_distances(read_rated(self.connection, query).sort_values("key"))
        )
        return with_notes(table, self._without_model("The fair prices, verdicts and odds"))

    def prices(self) -> pd.DataFrame:
        prices = read_prices(self.connection, self.market)
        prices = prices.join(self._adverts(["id", "site", "key"]), on="listing", how="inner")
        return prices.drop(columns="listing").sort_values(["site", "id", "key", "date"])

    def spells(self) -> pd.DataFrame:
        # Valuing every car is most of the work, so it is skipped if no wanted column needs a fair price.
        columns = self.selection.columns
        is_valued = not columns or not {"first_fair_price", "price_to_value"}.isdisjoint(columns)
        model = self._price_model() if is_valued else None
        table = spell_table(*self._history(*FACTS, *(_PRICED if model else ())), model)
        lacking = self._without_model("first_fair_price and price_to_value") if len(table) else []
        return with_notes(table, [*table.attrs["notes"], *lacking])

    def panel(self) -> Iterator[pd.DataFrame]:
        days = read_days(self.connection, self.market, self.selection.until)
        return panel.panel_days(self._adverts(panel.NEEDED).sort_values("key"), days, self.selection.since)

    def index(self) -> pd.DataFrame:
        wanted = self.selection.wanted
        by = self.selection.by or ("model" if wanted.model else "make" if wanted.make else "market")
        listings, selected = self._listings(*_PRICED)
        table = index_table(listings.reset_index(drop=True), selected, self.market.unit, by)
        # A week is in the range if any of its days is.
        since = pd.Timestamp(max(self.selection.since, dt.date(1900, 1, 1))) - pd.Timedelta(days=6)
        until = pd.Timestamp(min(self.selection.until, dt.date(2200, 1, 1)))
        return table[table["week"].between(since, until)] if len(table) else table

    def segments(self) -> pd.DataFrame:
        asked = self.selection
        by, period = asked.by or "model", asked.period or "month"
        return segment_table(
            *self._history(*CROWD_COLUMNS), by, period, asked.since, asked.until, asked.columns
        )

    def depreciation(self) -> pd.DataFrame:
        history, selected = self._history(*CROWD_COLUMNS)
        days = history.listings["first_seen"].dt.date
        selected &= days.between(self.selection.since, self.selection.until)
        table = depreciation_table(history, selected, self._price_model())
        lacking = self._without_model("The like-for-like prices") if len(table) else []
        return with_notes(table, [*table.attrs["notes"], *lacking])

    def accuracy(self) -> pd.DataFrame:
        return accuracy_table(*self._history(), read_forecasts(self.connection, self.market))

    def snapshots(self) -> pd.DataFrame:
        return list_snapshots(self.connection, self.market, self.selection.since)

    def drift(self) -> pd.DataFrame:
        return list_measures(self.connection, self.market, self.selection.since)

    def advice(self) -> pd.DataFrame:
        if self.is_past:
            raise ForecourtError("The advice table is always as of today: give since and until instead.")
        return advice_table(self.connection, self.market)

    def margins(self) -> pd.DataFrame:
        return list_margins(self.connection, self.market)

    def models(self) -> pd.DataFrame:
        table = list_versions(self.connection, self.market)
        if not (self.is_past and len(table)):
            return table
        if then := champion_on(read_versions(self.connection, self.market), dt.date.max):
            return table.assign(champion=table["version"] == then.version)
        unknown = "champion and rolled_back are empty, as the day of a rollback is not kept."
        return with_notes(table.assign(champion=None, rolled_back=None), [unknown])

    def notes(self, name: str, own: list[str], has_rows: bool, is_empty: bool) -> list[str]:
        """Return the table's `own` notes, any reason why it is empty, and last the day that it holds for."""
        connection, market, selection = self.connection, self.market, self.selection
        wanted = selection.wanted
        if market.today is None and self.is_past:
            return [f"Market {market.name} had no listings on {selection.as_of}."]
        is_of_history = name in ("spells", "panel", "index", "segments", "accuracy")
        if market.today and not has_rows:
            none = f"No listing matches: {wanted.in_words(market.currency, market.unit)}."
            own = [none, *misspelt_names(connection, market, wanted)]
        elif is_of_history and count_days(connection, market) == 1:
            own = [ONE_DAY, *own]
        elif is_empty and (selection.since, selection.until) != (dt.date.min, dt.date.max):
            own = ["No row lies in that range of dates.", *own]
        elif is_empty and market.today and not own:
            own = [f"The {name} table has no rows yet."]
        if is_of_history and not is_empty and wanted.bounds("price") != (None, None):
            own = [*own, BY_PRICE]
        return [*wanted.notes, *own, as_of(market.name, market.today, market.made_up)]

    def _adverts(self, columns: Iterable[str]) -> pd.DataFrame:
        return read_columns(self.connection, self.market, columns, matches(self.selection.wanted))

    def _listings(self, *columns: str) -> tuple[pd.DataFrame, pd.Series]:
        """Return those columns of all listings, and a mask of the ones that the filter selects.

        All are read, since a car's figures rest on other cars too.
        """
        listings = read_lean_listings(self.connection, self.market, [*_ALWAYS_READ, *columns])
        is_filtered = self.selection.wanted != CarFilter()
        selected = listings.index.isin(self._adverts([]).index) if is_filtered else True
        return listings, pd.Series(selected, pd.RangeIndex(len(listings)))

    def _history(self, *columns: str) -> tuple[History, pd.Series]:
        connection, market = self.connection, self.market
        listings, selected = self._listings(*_OF_SPELLS, *columns)
        prices, looked_days = read_prices(connection, market), read_looked_days(connection, market)
        return History.of(market.require_today(), listings, prices, looked_days), selected

    def _price_model(self) -> PriceModel | None:
        return load_models(self.connection, self.market).price if self.market.champion else None

    def _without_model(self, columns: str) -> list[str]:
        if self.market.champion:
            return []
        if self.is_past:
            return [
                f"{columns} are empty: that day's model is not at hand, and a later one knows the future."
            ]
        return [f"{columns} are empty until there is a model: use `forecourt retrain`."]


@dataclass(frozen=True)
class _Kind:
    build: Callable[[_Source], pd.DataFrame | Iterator[pd.DataFrame]]
    # The options that the table takes, beside the dates and the columns.
    options: Sequence[str]
    # The columns with each row's first and last day. None if `build` keeps to the range of dates itself.
    dated_by: tuple[str, str] | None = None


_TABLES = {
    "listings": _Kind(_Source.listings, FILTERS, ("first_seen", "last_seen")),
    "prices": _Kind(_Source.prices, FILTERS, ("date", "date")),
    "spells": _Kind(_Source.spells, FILTERS, ("first_seen", "first_seen")),
    "panel": _Kind(_Source.panel, FILTERS),
    "index": _Kind(_Source.index, [*FILTERS, "by"]),
    "segments": _Kind(_Source.segments, [*FILTERS, "by", "period"]),
    "depreciation": _Kind(_Source.depreciation, FILTERS),
    "accuracy": _Kind(_Source.accuracy, FILTERS, ("week", "last_day")),
    "snapshots": _Kind(_Source.snapshots, (), ("date", "date")),
    "drift": _Kind(_Source.drift, (), ("date", "date")),
    "advice": _Kind(_Source.advice, (), ("date", "date")),
    "margins": _Kind(_Source.margins, (), ("date", "date")),
    "models": _Kind(_Source.models, (), ("trained_through", "trained_through")),
}


def _in_parts(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Split a table into parts, since typing and writing it takes several copies in memory."""
    return (table[start : start + _ROWS_AT_ONCE] for start in range(0, max(len(table), 1), _ROWS_AT_ONCE))


def read_day(option: str, given: object) -> dt.date:
    if isinstance(given, dt.date) and not pd.isna(given):
        return given.date() if isinstance(given, dt.datetime) else given
    try:
        return dt.date.fromisoformat(str(given))
    except ValueError:
        raise ForecourtError(f"Give {option} as a date like 2026-07-01, not {str(given)[:40]!r}.") from None


def _column_names(given: object) -> list[str]:
    names = given.split(",") if isinstance(given, str) else given if isinstance(given, Iterable) else []
    if not (names := [str(name).strip() for name in names if str(name).strip()]):
        raise ForecourtError("Give the columns by name, such as id,price.")
    return list(dict.fromkeys(names))
