"""Live listings that ask less than their fair price."""

from dataclasses import dataclass

import pandas as pd
import sqlalchemy as sa

from db.deals import Kind, Order, count_deals, rank_deals
from db.listings import read_in_order
from db.markets import MarketRow
from forecourt.valuation.filters import CarFilter

PAGE_SIZE = 24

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
    market: MarketRow,
    wanted: CarFilter,
    kind: Kind = "all",
    order: Order = "best",
    limit: int | None = None,
    page: int = 1,
) -> Deals:
    """A page of `limit` deals, or all of them. Suspiciously low ones follow the last sound one."""
    market.require_champion()
    numbers = rank_deals(connection, market, wanted, kind, order, (page - 1) * (limit or 0), limit)
    return Deals(read_in_order(connection, market, numbers), *count_deals(connection, market, wanted))
