"""The day's good and great prices, ranked."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar, get_args

import sqlalchemy as sa

from db.deals import count_deals, rank_deals
from forecourt.errors import ForecourtError, refuse_unknown
from forecourt.markets import MarketRow
from forecourt.valuation.deals import Order
from forecourt.valuation.filters import CarFilter
from forecourt_app.answers.filter_names import misspelt_names

Rows = TypeVar("Rows")


@dataclass(frozen=True)
class Deals(Generic[Rows]):
    # Rated listings, in rank order: as a frame, or as records.
    rows: Rows
    # How many match the filter, on any page: of the kind that was asked for, and of each kind.
    total: int
    sound: int
    suspicious: int
    # How the name was read; or why nothing matches, where a name is at fault.
    notes: list[str]


def find_deals(
    connection: sa.Connection,
    market: MarketRow,
    read: Callable[[sa.Connection, MarketRow, list[int]], Rows],
    wanted: CarFilter,
    suspicious: bool | None,
    order: Order,
    limit: int | None,
    page: int,
) -> Deals[Rows]:
    """`read` loads the listings of the page, given their stored numbers."""
    refuse_unknown([order], get_args(Order), "order")
    if suspicious not in (None, True, False):
        raise ForecourtError("Give suspicious as True, False or None.")
    if limit is not None and limit < 1:
        raise ForecourtError("Give a limit of 1 or more.")
    market.require_champion()
    numbers = rank_deals(connection, market, wanted, suspicious, order, (page - 1) * (limit or 0), limit)
    counts = count_deals(connection, market, wanted)
    total = sum(counts) if suspicious is None else counts[suspicious]
    notes = wanted.notes if any(counts) else misspelt_names(connection, market, wanted)
    return Deals(read(connection, market, numbers), total, *counts, notes)
