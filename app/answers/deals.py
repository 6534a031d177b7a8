"""Live listings that ask less than their fair price."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd
import sqlalchemy as sa

from db.deals import Order, rank_deals, read_in_order
from db.markets import Market
from forecourt.filters import CarFilter

Kind = Literal["all", "sound", "suspicious"]
PAGE_SIZE = 24
# PostgreSQL counts an array's places in 32 bits.
_LAST_PLACE = 2**31 - 1

TOO_GOOD = "A price this low may be a mistake, a deposit, hidden damage or a fraud. Never pay in advance."


@dataclass(frozen=True)
class Deals:
    # Rated listings, in rank order.
    rows: pd.DataFrame
    # How many match the filter, on any page.
    sound: int
    suspicious: int

    def total(self, kind: Kind) -> int:
        return self.sound * (kind != "suspicious") + self.suspicious * (kind != "sound")


def find_deals(
    connection: sa.Connection,
    market: Market,
    wanted: CarFilter,
    kind: Kind = "all",
    order: Order = "best",
    limit: int | None = None,
    page: int = 1,
) -> Deals:
    """A page of `limit` deals, or all of them. Suspiciously low ones follow the last sound one."""
    market.require_champion()
    limit = limit or _LAST_PLACE
    skip, end = min((page - 1) * limit, _LAST_PLACE - 1), min(page * limit, _LAST_PLACE)
    sound, suspicious = rank_deals(connection, market, wanted, order, skip + 1, end)
    numbers = suspicious.numbers if kind == "suspicious" else sound.numbers
    if kind == "all" and end > sound.total and suspicious.total:
        if sound.total and (skip or end < sound.total + suspicious.total):
            places = max(skip - sound.total, 0) + 1, end - sound.total
            _, suspicious = rank_deals(connection, market, wanted, order, *places)
        numbers = numbers + suspicious.numbers
    return Deals(read_in_order(connection, market, numbers), sound.total, suspicious.total)
