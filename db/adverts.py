"""Reading a few stored listings as records, with a plain cursor. COPY pays only for many."""

from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from db.bulk import among
from db.listings import Condition
from db.markets import MarketRow
from db.tables import listings, prices
from forecourt.history.advert import Advert, AskedPrice
from forecourt.history.record import HISTORY_COLUMNS
from forecourt.listings.record import COLUMNS, EXTRA, RESOLVED

_STORED = (name for name in (*COLUMNS, *RESOLVED, *HISTORY_COLUMNS) if name != "currency")
# To be narrowed, and run by `fetch_adverts`.
ADVERTS = sa.select(*listings.c["listing", *_STORED, "extras"]).where(
    listings.c.market_id == sa.bindparam("market")
)
_PRICES = (
    sa.select(*prices.c["listing", "date", "price"])
    .where(prices.c.market_id == sa.bindparam("market"), among(prices.c.listing, sa.bindparam("numbers")))
    .order_by(prices.c.date, prices.c.listing)
)


def read_adverts(connection: sa.Connection, market: MarketRow, condition: Condition) -> list[Advert]:
    return fetch_adverts(connection, market, ADVERTS.where(condition))


def fetch_adverts(
    connection: sa.Connection, market: MarketRow, query: sa.Select, **given: Any
) -> list[Advert]:
    """The rows of a query that narrows ADVERTS, with the values `given` for its other parameters."""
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
