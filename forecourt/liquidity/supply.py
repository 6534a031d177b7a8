"""Days' supply, sellers' cuts, and the flow of adverts on and off the market."""

import datetime as dt
from collections.abc import Sequence

import numpy as np
import pandas as pd

from forecourt.history.record import History, Status, flickers, in_stock
from forecourt.liquidity.days import dates_of, day_number, day_numbers
from forecourt.liquidity.rivals import WINDOW_DAYS
from forecourt.liquidity.spells import is_arrival, observation_window, standing_from, stays
from forecourt.listings.names import model_keys
from forecourt.listings.record import DAY, NUMBER, TEXT

SUPPLY_COLUMNS = {
    "model_key": TEXT,
    "make": TEXT,
    "model": TEXT,
    "stock": "int64",
    "exits": "int64",
    "days_supply": NUMBER,
    "cut_share": NUMBER,
    "cut_depth": NUMBER,
}
FLOW_COLUMNS = {"date": DAY, "stock": "int64", "inflow": NUMBER, "outflow": NUMBER}
# With fewer exits, a rate could as well be half or twice as high.
MIN_EXITS = 5


def model_supply(listings: pd.DataFrame, looked_days: Sequence[dt.date], today: dt.date) -> pd.DataFrame:
    """SUPPLY_COLUMNS for each model seen in the last WINDOW_DAYS, the best stocked first.

    `days_supply` is the live stock over the daily exits. `cut_share` of the adverts stand below their
    first price, by a median share of `cut_depth`.
    """
    window = observation_window(listings, looked_days)
    since = max(window.began, window.settled - WINDOW_DAYS)
    adverts = stays(listings, window, since, window.settled).adverts
    first_seen = pd.Series(day_numbers(listings, "first_seen"), listings.index)
    cut = (1 - listings["price"] / listings["first_price"]).where(
        listings["watched"] & ~listings["is_double"]
    )
    cars = listings[["make", "wait_days"]].assign(
        model=listings["family"],
        model_key=model_keys(listings),
        stock=in_stock(listings, today),
        exits=(adverts["gone"] & adverts["is_last"]).reindex(listings.index, fill_value=False),
        first_seen=first_seen,
        found=first_seen.where(listings["watched"] & listings["absent_before"].isna()),
        cut_share=(cut > 0).astype(float).where(cut.notna()),
        cut_depth=cut.where(cut > 0),
    )
    recent = cars["stock"] | cars["exits"] | (day_numbers(listings, "last_seen") >= since)
    models = cars[recent & listings["excluded"].isna() & listings["family"].notna()].groupby("model_key")
    table = models.agg(
        {
            "make": "first",
            "model": "first",
            "stock": "sum",
            "exits": "sum",
            "first_seen": "min",
            "found": "min",
        }
        | {"wait_days": "median", "cut_share": "mean", "cut_depth": "median"}
    )
    # A model whose first adverts were found in place has been watched only since then.
    added = table["found"].where(table["found"] == table["first_seen"])
    days = np.minimum(window.settled, window.latest - table["wait_days"]) - np.fmax(added, since)
    # A source that flickers shows only a part of its stock on any day.
    days = days.where(~flickers(table))
    table["days_supply"] = (table["stock"] * days / table["exits"]).where(
        (table["exits"] >= MIN_EXITS) & (days > 0)
    )
    table = table.reset_index().sort_values("stock", ascending=False, kind="stable", ignore_index=True)
    return table[list(SUPPLY_COLUMNS)].astype(SUPPLY_COLUMNS)


def daily_flows(history: History) -> pd.DataFrame:
    """FLOW_COLUMNS for each looked day: cars on offer, new since the look before, and gone since then.

    A re-post is neither, nor is stock found in place. Outflow is unknown until it can have been confirmed.
    """
    listings = history.listings[history.listings["watched"]]
    days = np.array([day_number(day) for day in history.looked_days], dtype=float)
    first = standing_from(listings)
    listings, first = listings[first > 0], first[first > 0]
    last = day_numbers(listings, "last_seen")
    is_last = listings["last_seen"] == listings.groupby("car")["last_seen"].transform("max")
    absent = day_numbers(listings, "absent_since")
    exits = absent[is_last & (listings["status"] == Status.GONE)]

    def so_far(events: np.ndarray) -> np.ndarray:
        return np.searchsorted(np.sort(events), days, side="right")

    # An advert stays in the stock through a look that did not cover it.
    off = np.where(listings["status"] == Status.LIVE, np.inf, np.fmax(absent, last + 1))
    off = np.fmin(
        off, pd.Series(first).sort_values().groupby(pd.Series(listings["car"].array)).shift(-1).sort_index()
    )
    settled = observation_window(listings, history.looked_days).settled
    flows = {
        "date": dates_of(days),
        "stock": so_far(first) - so_far(off),
        "inflow": np.diff(so_far(first[is_arrival(listings)]), prepend=0),
        "outflow": np.where(days <= settled, np.diff(so_far(exits), prepend=0), np.nan),
    }
    # Where most cars flicker, the last weeks would lack the stock that is yet to be seen again.
    wait = listings["wait_days"][listings["status"] == Status.LIVE].median()
    return pd.DataFrame(flows).astype(FLOW_COLUMNS)[~(days > days.max(initial=0) - wait)]
