"""A user's cars in the shape of stored listings, so that both are valued alike."""

import datetime as dt
from dataclasses import dataclass

import pandas as pd

from forecourt.history.record import HISTORY_COLUMNS
from forecourt.history.same_car import PRICE_RANGE, match_adverts
from forecourt.listings.record import DAY, DESCRIPTION, extra_columns

# Pandas cannot count back much further.
_LONGEST_IN_STOCK = 9_999


@dataclass(frozen=True)
class Cars:
    # The listing columns, extras and HISTORY_COLUMNS; and `listing`, the stored number of a car's own advert.
    described: pd.DataFrame
    # For each fact, the cars that took it from their own advert.
    from_advert: pd.DataFrame
    # The adverts that each car may be, the likeliest first, with their `match`.
    matched: pd.DataFrame


def identify(given: pd.DataFrame, adverts: pd.DataFrame, today: dt.date) -> Cars:
    """Gives a car with its own advert that advert's history, and the facts that the user left out.

    `given` counts its rows from 0, and has the listing columns and `days_in_stock`. Any other car is a fresh
    advert, or one as old as its days in stock.
    """
    matches = match_adverts(given, adverts)
    matched = adverts.assign(listing=adverts.index.astype("Int64")).take(matches["advert"])
    matched = matched.assign(match=matches["match"].array).set_axis(matches["row"].to_numpy())
    own = matched[matches["is_own"].to_numpy()].reindex(given.index)

    facts = ["price", *DESCRIPTION, *extra_columns(own)]
    stated = given.reindex(columns=given.columns.union(facts, sort=False))
    from_advert = stated[facts].isna() & own[facts].notna()
    lent = from_advert.columns[from_advert.any()]
    filled = {name: own[name].where(from_advert[name], stated[name]) for name in lent}
    is_own = own["key"].notna()
    in_stock_since = pd.Timestamp(today) - pd.to_timedelta(
        given["days_in_stock"].clip(0, _LONGEST_IN_STOCK), "D"
    )
    # The hash of an advert's description stands for that description alone.
    described = stated.assign(**filled, **own[[*HISTORY_COLUMNS, "listing"]].drop(columns="digest"))
    # An advert is excluded for its figures, so the reason holds only while the user gives much the same ones.
    is_unchanged = (described["price"] / own["price"]).between(*PRICE_RANGE) | described["price"].isna()
    for name in ("year", "mileage"):
        is_unchanged &= (described[name] == own[name]) | described[name].isna()
    described = described.assign(
        id=own["id"].fillna(given["id"]),
        posted=own["posted"].where(is_own, given["posted"].fillna(in_stock_since)).astype(DAY),
        excluded=own["excluded"].where(is_unchanged),
        # The models hold out the likeliest advert, even where it cannot be called the car's own.
        car=matched["car"][~matched.index.duplicated()],
    )
    return Cars(described, from_advert.drop(columns=["url", "posted"]), matched)
