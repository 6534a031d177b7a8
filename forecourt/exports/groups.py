"""The groups that a table has rows for: the whole market, its makes or its model families."""

from typing import Literal

import pandas as pd

from forecourt.dictionary import TEXT
from forecourt.listings.names import model_keys, name_keys

By = Literal["market", "make", "model"]


def group_keys(listings: pd.DataFrame, by: By) -> pd.Series:
    if by == "market":
        return pd.Series("", listings.index, TEXT, "group")
    return (name_keys(listings["make"]) if by == "make" else model_keys(listings)).rename("group")


def with_names(table: pd.DataFrame, listings: pd.DataFrame, by: By) -> pd.DataFrame:
    """Add `make` and `model` to a table that is indexed by group, as far as the grouping has them."""
    spelt = listings[["make", "family"]].groupby(group_keys(listings, by)).first().reindex(table.index)
    names = {"make": spelt["make"].array} if by != "market" else {}
    return table.assign(**names, **({"model": spelt["family"].array} if by == "model" else {}))
