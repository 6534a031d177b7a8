"""Listings and answers under the column names that exports promise."""

from collections.abc import Sequence

import pandas as pd

from forecourt.dictionary import TEXT, table_named
from forecourt.history.record import days_listed, days_on_market
from forecourt.listings.record import EXTRA, extra_columns
from forecourt.valuation.deals import caution


def listing_table(rated: pd.DataFrame) -> pd.DataFrame:
    table = rated.assign(
        caution=pd.array(caution(rated), TEXT),
        date=rated["last_seen"],
        days_listed=days_listed(rated),
        days_on_market=days_on_market(rated).astype(int),
        start_seen=rated["absent_before"].notna(),
        repost_of=rated["car"].where(rated["car"] != rated["key"]),
    )
    reposts = table[table["repost_of"].notna()]
    table.loc[reposts.index, "repost_of"] = [
        car.removeprefix(f"{site}:") for car, site in zip(reposts["car"], reposts["site"], strict=True)
    ]
    return with_plain_extras(
        table[
            [
                *table_named("listings").columns,
                *table.filter(list(table_named("deals").columns)),
                *extra_columns(table),
            ]
        ]
    )


def with_plain_extras(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.rename(columns=plain_names(list(frame.columns)))


def plain_names(columns: Sequence[str]) -> dict[str, str]:
    """Map each extra column to its name without the prefix, unless another column has that name."""
    return {name: short for name in columns if (short := name.removeprefix(EXTRA)) not in columns}
