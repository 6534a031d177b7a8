"""Reading a few stored listings as records, with a plain cursor. COPY pays only for many."""

from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from db.bulk import among
from db.listings import Condition
from db.tables import listings, prices, ratings
from forecourt.dictionary import table_named
from forecourt.history.advert import Advert, AskedPrice
from forecourt.history.record import HISTORY_COLUMNS
from forecourt.listings.record import COLUMNS, EXTRA, PANELS, RESOLVED
from forecourt.listings.versions import FACTS
from forecourt.markets import MarketRow

_STORED = (name for name in (*COLUMNS, *RESOLVED, *HISTORY_COLUMNS) if name != "currency")
# Callers add their own conditions to this query, and run it with `fetch_adverts`.
ADVERTS = sa.select(*listings.c["listing", *_STORED, "extras"]).where(
    listings.c.market_id == sa.bindparam("market")
)
_RATED = (
    ADVERTS.add_columns(*ratings.c[*table_named("ratings").columns])
    .outerjoin_from(
        listings,
        ratings,
        (ratings.c.market_id == listings.c.market_id)
        & (ratings.c.listing == listings.c.listing)
        # The numbers are given for both tables, so that PostgreSQL reads each by its index.
        & among(ratings.c.listing, sa.bindparam("numbers")),
    )
    .where(among(listings.c.listing, sa.bindparam("numbers")))
)
# What a page or the API shows of a comparable.
_SHOWN = sa.select(
    *listings.c["listing", "site", "key", "id", "url", "title", "status", "make", "model", "trim", "version"],
    *listings.c["year", "mileage", "price", "location", "inferred", "heavy_damage", *FACTS, *PANELS],
    sa.func.coalesce(listings.c.last_seen, sa.bindparam("today")).label("last_seen"),
).where(listings.c.market_id == sa.bindparam("market"), among(listings.c.listing, sa.bindparam("numbers")))
_PRICES = (
    sa.select(*prices.c["listing", "date", "price"])
    .where(prices.c.market_id == sa.bindparam("market"), among(prices.c.listing, sa.bindparam("numbers")))
    .order_by(prices.c.date, prices.c.listing)
)


def read_adverts(connection: sa.Connection, market: MarketRow, condition: Condition) -> list[Advert]:
    return fetch_adverts(connection, market, ADVERTS.where(condition))


def read_rated_adverts(connection: sa.Connection, market: MarketRow, numbers: list[int]) -> list[Advert]:
    """Read the listings with these numbers, in that order. The live ones come with their ratings."""
    found = {advert.number: advert for advert in fetch_adverts(connection, market, _RATED, numbers=numbers)}
    return [found[number] for number in numbers if number in found]


def read_shown(connection: sa.Connection, market: MarketRow, numbers: list[int]) -> dict[int, dict[str, Any]]:
    """What is known, and shown, of the comparables with those stored `listing` numbers."""
    rows = connection.execute(_SHOWN, {"market": market.id, "today": market.today, "numbers": numbers})
    return {row["listing"]: row for row in known_columns(rows)}


def fetch_adverts(
    connection: sa.Connection, market: MarketRow, query: sa.Select, **given: Any
) -> list[Advert]:
    """Run a query that is built on ADVERTS. `given` holds the values of its other parameters."""
    adverts = []
    for columns in known_columns(connection.execute(query, {"market": market.id, **given})):
        extras = columns.pop("extras", {})
        columns |= {EXTRA + name: extras[name] for name in sorted(extras)}
        columns["currency"] = market.currency
        # It is not stored for a listing that was seen today.
        columns.setdefault("last_seen", market.today)
        adverts.append(Advert(columns.pop("listing"), columns))
    return adverts


def read_asked_prices(
    connection: sa.Connection, market: MarketRow, adverts: Iterable[Advert]
) -> list[AskedPrice]:
    """Their first prices and changes, oldest first."""
    rows = connection.execute(_PRICES, {"market": market.id, "numbers": [one.number for one in adverts]})
    return [AskedPrice(*row) for row in rows]


def known_columns(result: sa.Result) -> list[dict[str, Any]]:
    """A dict for each row, without its NULLs."""
    names = list(result.keys())
    return [
        {name: value for name, value in zip(names, row, strict=True) if value is not None}
        for row in result.all()
    ]
