"""The day's good and great prices, ranked."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar, get_args

import pandas as pd
import sqlalchemy as sa

from db.deals import count_deals, rank_deals
from db.listings import read_in_order
from db.ratings import load_valuer
from forecourt.errors import ForecourtError, refuse_unknown
from forecourt.markets import MarketRow
from forecourt.pricing.rating import Rating
from forecourt.valuation.deals import Order
from forecourt.valuation.filters import CarFilter
from forecourt.valuation.trade_in import HAGGLING, Costs, resale
from forecourt_app.answers.filter_names import filter_notes

Rows = TypeVar("Rows")


@dataclass(frozen=True)
class Deals(Generic[Rows]):
    # Rated listings, in rank order: as a frame, or as records.
    rows: Rows
    # How many deals match the filter on all pages: those asked for, the sound ones and the suspiciously low.
    total: int
    sound: int
    suspicious: int
    # How the name was read; or why nothing matches, where a name is at fault.
    notes: list[str]
    is_misspelt: bool
    # If a margin was asked for: what each deal that leaves it would bring, by its stored number.
    resale: pd.DataFrame | None


def find_deals(
    connection: sa.Connection,
    market: MarketRow,
    read: Callable[[sa.Connection, MarketRow, list[int]], Rows],
    wanted: CarFilter,
    suspicious: bool | None,
    order: Order,
    limit: int | None,
    page: int,
    costs: Costs | None,
) -> Deals[Rows]:
    """Rank the deals that match a filter, and return one page of them.

    `read` loads the page's listings, given their stored numbers. With `costs`, only the deals that would
    leave a dealer the margin count.
    """
    refuse_unknown([order], get_args(Order), "order")
    if suspicious not in (None, True, False):
        raise ForecourtError("Give suspicious as True, False or None.")
    if limit is not None and limit < 1:
        raise ForecourtError("Give a limit of 1 or more.")
    market.require_champion()
    skip, resold = (page - 1) * (limit or 0), None
    if costs is None:
        numbers = rank_deals(connection, market, wanted, suspicious, order, skip, limit)
        counts = count_deals(connection, market, wanted)
    else:
        ranked = read_in_order(
            connection, market, rank_deals(connection, market, wanted, None, order, 0, None)
        )
        resold = resale(load_valuer(connection, market), ranked, costs)
        is_suspicious = ranked["rating"][resold.index] == Rating.SUSPICIOUSLY_LOW
        of_kind = resold.index if suspicious is None else resold.index[is_suspicious == suspicious]
        numbers = of_kind[skip:][:limit].tolist()
        counts = int((~is_suspicious).sum()), int(is_suspicious.sum())
    sound_count, suspicious_count = counts
    total = {None: sound_count + suspicious_count, False: sound_count, True: suspicious_count}[suspicious]
    notes = filter_notes(connection, market, wanted, any(counts))
    is_misspelt = notes != wanted.notes
    return Deals(
        read(connection, market, numbers),
        total,
        sound_count,
        suspicious_count,
        [*notes, HAGGLING] if costs else notes,
        is_misspelt,
        resold,
    )
