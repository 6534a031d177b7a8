"""Each change in a car's asking price, once, however many adverts the car has."""

import pandas as pd

from forecourt.history.record import History
from forecourt.liquidity.days import day_numbers
from forecourt.liquidity.spells import standing_from
from forecourt.pricing.observations import MAX_PRICE_MOVE

# A first price that changes by more than MAX_PRICE_MOVE within this many days was a typing slip.
SLIP_DAYS = 3


def first_prices(history: History) -> pd.Series:
    """Return each listing's first price, or its second if the first was a typing slip."""
    return _first_prices(history.listings, _changes(history))


def price_steps(history: History) -> pd.DataFrame:
    """Return `car`, `date` and `change_pct` for each change, indexed by the advert that made it.

    A re-post at another price is a change too. Excluded adverts are left out.
    """
    listings, within = history.listings, _changes(history)
    first_price = _first_prices(listings, within)
    standing, is_usable = standing_from(listings), listings["excluded"].isna().to_numpy()
    stands = day_numbers(within, "date") >= standing[within.index]
    within = within[is_usable[within.index] & stands & ~within["mends_slip"].to_numpy()]

    adverts = listings[["car", "first_seen", "price"]].assign(first_price=first_price, standing=standing)
    adverts = adverts[is_usable & (standing > 0) & listings["car"].duplicated(keep=False)].sort_values(
        "standing"
    )
    between = pd.DataFrame({"date": adverts["first_seen"], "price": adverts["first_price"]})
    between["was"] = adverts.groupby("car")["price"].shift()
    steps = pd.concat([within, between[adverts["standing"] == day_numbers(adverts, "first_seen")]])
    steps = steps[["date"]].assign(
        car=listings["car"][steps.index].array, change_pct=100 * (steps["price"] / steps["was"] - 1)
    )
    return steps[steps["change_pct"].abs() > 0]


def _first_prices(listings: pd.DataFrame, changes: pd.DataFrame) -> pd.Series:
    mended = changes["price"][changes["mends_slip"]]
    return mended.reindex(listings.index).fillna(listings["first_price"])


def _changes(history: History) -> pd.DataFrame:
    """Return each change of an advert's own price, indexed by the advert's position in the listings."""
    prices = history.prices
    places = history.price_places
    adverts = prices.groupby(places)
    changes = prices[["date", "price"]].assign(was=adverts["price"].shift())
    is_early = (adverts.cumcount() == 1) & (adverts["date"].diff().dt.days <= SLIP_DAYS)
    is_believable = (changes["price"] / changes["was"]).between(1 / MAX_PRICE_MOVE, MAX_PRICE_MOVE)
    changes = changes.assign(mends_slip=is_early & ~is_believable)
    return changes.set_axis(places).dropna()
