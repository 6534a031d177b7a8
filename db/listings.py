"""Reading the derived listings, their prices and their ratings."""

import datetime as dt
from collections.abc import Iterable, Sequence
from dataclasses import replace

import pandas as pd
import sqlalchemy as sa

from db.bulk import Values, among, copy_out, read_numbers
from db.tables import IS_OPEN, IS_RENAMED, derivations, listings, prices, ratings
from forecourt.dictionary import table_named
from forecourt.history.entry import TRACK_COLUMNS
from forecourt.history.newest import as_if_begun
from forecourt.history.record import HISTORY_COLUMNS, History, Status, fresh_since
from forecourt.history.register import CAR_COLUMNS
from forecourt.listings.record import COLUMNS, PANELS, RESOLVED
from forecourt.markets import MarketRow

Condition = sa.ColumnElement[bool]

# Limits on the history that the Market page and the report load. A listing takes about 4 KB of memory. Days'
# supply needs the last two months, however many listings they hold.
MOST_SHOWN_LISTINGS, LEAST_SHOWN_DAYS = 400_000, 60
# Text that repeats a great deal, and that the tables only read or pass on. Categories take little room.
_CATEGORICAL = (
    *("site", "scope", "title", "model", "trim", "version", "inferred", "equipment", "flags", *PANELS),
    *(
        "status",
        "make",
        "family",
        "fuel",
        "gearbox",
        "body",
        "drive",
        "colour",
        "condition",
        "seller",
        "location",
    ),
)


def seen_since(date: dt.date | sa.BindParameter) -> Condition:
    """Build the condition for listings last seen on or after a date.

    The date must be no later than the market's today, which is stored as a NULL `last_seen`.
    """
    return listings.c.last_seen.is_(None) | (listings.c.last_seen >= date)


def is_in_stock(market: MarketRow) -> Condition:
    """`history.record.in_stock`, for queries."""
    is_believed = listings.c.watched | seen_since(fresh_since(market.require_today()))
    return IS_OPEN & (listings.c.status == Status.LIVE.value) & is_believed & ~listings.c.is_double


def is_named(fingerprints: Values) -> Condition:
    """The listings with one of these keys, or with such a site and id."""
    return among(listings.c.listing, fingerprints) | (IS_RENAMED & among(listings.c.named, fingerprints))


def read_ledger_rows(connection: sa.Connection, market: MarketRow, *where: Condition) -> pd.DataFrame:
    return copy_out(
        connection, _select(market, [*CAR_COLUMNS, *TRACK_COLUMNS, "extras"]).where(*where), "listing"
    )


def read_listings(connection: sa.Connection, market: MarketRow, *where: Condition) -> pd.DataFrame:
    """Read listings with the columns of `History.listings`, indexed by their stored number."""
    return _by_key(copy_out(connection, _select_public(market).where(*where), "listing"))


def rated_listings(market: MarketRow, numbers: Sequence[int] | None = None) -> sa.Select:
    """A query for `read_rated`, to be narrowed and ordered: of all listings, or those with these numbers."""
    its_rating = (ratings.c.market_id == listings.c.market_id) & (ratings.c.listing == listings.c.listing)
    rated = _select_public(market).add_columns(*(ratings.c[name] for name in table_named("ratings").columns))
    if numbers is not None:
        rated = rated.where(among(listings.c.listing, numbers))
        its_rating &= among(ratings.c.listing, numbers)
    return rated.select_from(listings.outerjoin(ratings, its_rating))


def read_rated(connection: sa.Connection, query: sa.Select) -> pd.DataFrame:
    """Run a query from `rated_listings`. The rows keep its order, and are indexed by listing number."""
    return copy_out(connection, query, "listing")


def read_in_order(
    connection: sa.Connection, market: MarketRow, numbers: list[int], only: Sequence[str] = ()
) -> pd.DataFrame:
    """Read the listings with these numbers, in that order and with their ratings, or `only` some columns."""
    query = rated_listings(market, numbers)
    if only:
        query = query.with_only_columns(*query.selected_columns["listing", *only])
    rows = read_rated(connection, query)
    return rows.loc[[number for number in numbers if number in rows.index]]


def read_prices(connection: sa.Connection, market: MarketRow, of: pd.DataFrame | None = None) -> pd.DataFrame:
    """Each first price and change, for all listings or for the rows of `of`: listing, date, price."""
    query = sa.select(prices.c.listing, prices.c.date, prices.c.price).where(prices.c.market_id == market.id)
    if of is not None:
        query = query.where(among(prices.c.listing, of.index))
    return read_numbers(connection, query).sort_values(["listing", "date"], ignore_index=True)


def read_looked_days(connection: sa.Connection, market: MarketRow) -> tuple[dt.date, ...]:
    kept = sa.select(derivations.c.looked_days).filter_by(market_id=market.id)
    return tuple(connection.scalar(kept.order_by(derivations.c.through.desc()).limit(1)) or ())


def read_history(connection: sa.Connection, market: MarketRow) -> History:
    return History.of(
        market.require_today(),
        read_listings(connection, market),
        read_prices(connection, market),
        read_looked_days(connection, market),
    )


def read_lean_listings(connection: sa.Connection, market: MarketRow, names: Iterable[str]) -> pd.DataFrame:
    """These columns of all listings, as `read_listings` has them, in as little memory as they allow."""
    query = _select(market, dict.fromkeys(["key", *names]))
    return _by_key(copy_out(connection, query, "listing", _CATEGORICAL))


def newest_since(connection: sa.Connection, market: MarketRow, most: int, least_days: int) -> dt.date:
    """The day since which about `most` listings were seen, but at least `least_days` ago."""
    today = market.require_today()
    last_seen = sa.select(sa.func.coalesce(listings.c.last_seen, today)).where(
        listings.c.market_id == market.id
    )
    newest_first = last_seen.order_by(listings.c.last_seen.desc().nulls_first())
    cut = connection.scalar(newest_first.offset(most).limit(1))
    return min(cut, today - dt.timedelta(days=least_days)) if cut else dt.date.min


def read_newest_history(connection: sa.Connection, market: MarketRow, most: int, least_days: int) -> History:
    """The whole history or, past about `most` listings, that of its newest `least_days` or more."""
    today, since = market.require_today(), newest_since(connection, market, most, least_days)
    older = sa.exists().where(listings.c.market_id == market.id, listings.c.last_seen < since)
    if not connection.scalar(older.select()):
        return read_history(connection, market)
    rows = read_listings(connection, market, seen_since(since))
    history = History.of(
        today, rows, read_prices(connection, market, rows), read_looked_days(connection, market)
    )
    return replace(history, since=since)


def read_shown_history(connection: sa.Connection, market: MarketRow) -> History:
    """Read the history for the Market page and the report, capped so that their memory stays bounded."""
    return as_if_begun(read_newest_history(connection, market, MOST_SHOWN_LISTINGS, LEAST_SHOWN_DAYS))


def read_columns(
    connection: sa.Connection, market: MarketRow, names: Iterable[str], *where: Condition
) -> pd.DataFrame:
    """A few columns of many listings, indexed by the stored `listing` number."""
    return copy_out(connection, _select(market, names).where(*where), "listing")


def count_arrivals(connection: sa.Connection, market: MarketRow, since: dt.date) -> pd.Series:
    """How many usable cars were first seen on each day."""
    query = sa.select(listings.c.first_seen, sa.func.count().label("cars")).where(
        listings.c.market_id == market.id,
        seen_since(since),
        listings.c.car == listings.c.key,
        listings.c.excluded.is_(None),
    )
    return copy_out(connection, query.group_by(listings.c.first_seen)).set_index("first_seen")["cars"]


def count_named(connection: sa.Connection, market: MarketRow, fingerprints: Values) -> int:
    """How many of these sites and ids have a listing."""
    named = sa.select(sa.func.count(listings.c.named.distinct())).filter_by(market_id=market.id)
    return connection.execute(named.where(is_named(fingerprints))).scalar_one()


def count_by_status(connection: sa.Connection, market: MarketRow) -> dict[str, int]:
    query = sa.select(listings.c.status, sa.func.count()).filter_by(market_id=market.id).group_by("status")
    return {status.value: 0 for status in Status} | dict(connection.execute(query).all())


def count_exclusions(connection: sa.Connection, market: MarketRow) -> dict[str, int]:
    """By reason, the commonest first."""
    excluded = sa.select(listings.c.excluded, sa.func.count()).where(listings.c.excluded.is_not(None))
    query = excluded.filter_by(market_id=market.id).group_by("excluded").order_by(sa.func.count().desc())
    return dict(connection.execute(query).all())


def _by_key(rows: pd.DataFrame) -> pd.DataFrame:
    """Sort the rows by key. It empties `rows` a column at a time, so the table is never in memory twice."""
    order = rows["key"].array.argsort()
    columns = {name: rows.pop(name).array.take(order) for name in list(rows)}
    return pd.DataFrame(columns, rows.index[order], copy=False)


def _select(market: MarketRow, names: Iterable[str]) -> sa.Select:
    """Those columns of `listings`, as the library knows them."""
    derived = {
        "currency": sa.literal(market.currency, sa.Text).label("currency"),
        "last_seen": sa.func.coalesce(listings.c.last_seen, market.today).label("last_seen"),
    }
    columns = (derived[name] if name in derived else listings.c[name] for name in names)
    return sa.select(listings.c.listing, *columns).where(listings.c.market_id == market.id)


def _select_public(market: MarketRow) -> sa.Select:
    return _select(market, [*COLUMNS, *RESOLVED, "extras", *HISTORY_COLUMNS])
