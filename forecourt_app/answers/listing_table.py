"""Listings and answers under the column names that exports promise."""

from collections.abc import Sequence

import pandas as pd

from forecourt.history.record import days_listed, days_on_market
from forecourt.liquidity.cuts import CUT_COLUMNS
from forecourt.listings.record import COLUMNS, EXTRA, RESOLVED, extra_columns
from forecourt.valuation.deals import caution

BRIEF_ANSWERS = ("fair_price", "low", "high", "rating", "gone_7d", "gone_14d", "gone_30d")
_HISTORY_COLUMNS = ("status", "first_seen", "last_seen", "days_listed", "price_changes", "excluded")
_MORE_COLUMNS = ("median_days_left", "site", "start_seen", "censored", "repost_of", "days_on_market")
LISTING_COLUMNS = (
    *dict.fromkeys(["id", "date", "url", "title", *COLUMNS]),
    *(*_HISTORY_COLUMNS, *BRIEF_ANSWERS, *_MORE_COLUMNS, *CUT_COLUMNS, "caution", "car", "key"),
    *("firmness", *RESOLVED, "first_price"),
)


def listing_table(rated: pd.DataFrame) -> pd.DataFrame:
    table = rated.assign(
        caution=caution(rated),
        date=rated["last_seen"],
        days_listed=days_listed(rated),
        days_on_market=days_on_market(rated),
        start_seen=rated["absent_before"].notna(),
        repost_of=rated["car"].where(rated["car"] != rated["key"]),
    )
    reposts = table[table["repost_of"].notna()]
    table.loc[reposts.index, "repost_of"] = [
        car.removeprefix(f"{site}:") for car, site in zip(reposts["car"], reposts["site"], strict=True)
    ]
    return with_plain_extras(table[[*LISTING_COLUMNS, *extra_columns(table)]])


def with_plain_extras(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.rename(columns=plain_names(list(frame.columns)))


def plain_names(columns: Sequence[str]) -> dict[str, str]:
    """Other columns about the car go by their own names again, where no field has the name."""
    return {name: short for name in columns if (short := name.removeprefix(EXTRA)) not in columns}
