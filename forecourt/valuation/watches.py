"""A watch's news: how its cars today differ from what the last digest said of them."""

import datetime as dt
from collections.abc import Sequence
from enum import StrEnum

import pandas as pd

from forecourt.dictionary import NUMBER, TEXT
from forecourt.history.asked_prices import is_odd
from forecourt.history.record import Status

# A mark holds what the watcher last heard of an advert: its price, how often that had changed, whether it
# was gone, and whether a deal.
MARK_COLUMNS = {"price": NUMBER, "price_changes": NUMBER, "gone": "bool", "deal": "bool"}
# A watch on a filter forgets a car this long after it was last seen, when it can no longer be re-posted.
FORGET_DAYS = 90
# A price that moves only with an exchange rate is news once it has moved by this share.
DRIFT_WORTH_TELLING = 0.03


class Change(StrEnum):
    DEAL = "new good deal"
    PRICE = "price change"
    BACK = "back on the market"
    GONE = "gone"


def catch_up(
    adverts: pd.DataFrame, marks: pd.DataFrame, told_deals: pd.Series
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a watch's news, and the marks to store once it is told. Both are indexed by newest advert.

    `adverts` are the stored listings of the cars followed, with `deal` true for a good deal that the watch is
    after. `told_deals` are the cars that any watch has already named as deals. A re-post is the same car, so
    it is neither an exit nor a new deal. The news has the advert's columns, `change`, and the price that it
    `was`.
    """
    in_order = adverts.sort_values(
        ["last_seen", "is_double", "first_seen", "key"], ascending=[True, False, True, True]
    )
    cars = in_order.drop_duplicates("car", keep="last")
    heard = in_order[["car"]].join(marks, how="inner").drop_duplicates("car", keep="last")
    before = heard.set_index("car").reindex(cars["car"]).set_axis(cars.index)

    is_gone, was_gone = cars["status"] == Status.GONE, before["gone"].eq(True)
    # A missing advert may be a gap in the site's paging, so it leaves the mark as it was.
    gone = is_gone | (was_gone & (cars["status"] == Status.MISSING))
    # A slip or an exchange rate moves an advert's price too, but history counts no change for it.
    is_slip = is_odd(cars["price"].to_numpy(), cars["first_price"].to_numpy())
    is_uncounted = cars["price_changes"] == marks["price_changes"].reindex(cars.index)
    is_drift = is_uncounted & ((cars["price"] / before["price"] - 1).abs() < DRIFT_WORTH_TELLING)
    price = cars["price"].mask(is_slip | is_drift).fillna(before["price"])
    changes = {
        Change.GONE: is_gone & before["gone"].eq(False),
        Change.DEAL: cars["deal"] & ~cars["car"].isin(told_deals),
        Change.BACK: was_gone & ~gone,
        Change.PRICE: ~gone & ((price - before["price"]).abs() > 0),
    }
    change = pd.Series(None, cars.index, object).case_when(
        [(rule, kind.value) for kind, rule in changes.items()]
    )
    news = cars.assign(change=change, was=before["price"])[change.notna()]
    deal = cars["deal"] | before["deal"].eq(True)
    after = cars[["price_changes"]].assign(price=price, gone=gone, deal=deal)
    return news, after.astype(MARK_COLUMNS)


def marks_from_above(prices: pd.DataFrame, max_price: float) -> pd.DataFrame:
    """Make marks for adverts that are new to a watch, at their last price above its limit.

    A cut from 18,990 to 17,470 is then news to a watch on cars up to 18,000. `prices` has `listing`, `date`
    and `price`.
    """
    above = prices[prices["price"] > max_price].sort_values("date").drop_duplicates("listing", keep="last")
    marks = above.set_index("listing")[["price"]].assign(price_changes=None, gone=False, deal=False)
    return marks.astype(MARK_COLUMNS)


def merged(news: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Join several watches' news, each car once, in the order of Change and then the best value first."""
    if not news:
        return pd.DataFrame(columns=["change", "was"])
    together = pd.concat(news).astype({"change": pd.CategoricalDtype([change.value for change in Change])})
    ranked = together.sort_values(["change", "score", "key"], ascending=[True, False, True])
    return ranked.drop_duplicates("car").astype({"change": TEXT})


def long_gone(adverts: pd.DataFrame, today: dt.date) -> pd.Index:
    unseen = pd.Timestamp(today) - adverts["last_seen"]
    return adverts.index[(adverts["status"] != Status.LIVE) & (unseen > pd.Timedelta(days=FORGET_DAYS))]
