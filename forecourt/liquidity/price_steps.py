"""Each change in a car's asking price, once, however many adverts the car has."""

import pandas as pd

from forecourt.history.record import History
from forecourt.liquidity.days import day_numbers
from forecourt.liquidity.spells import standing_from


def price_steps(history: History) -> pd.DataFrame:
    """`car`, `date` and `change_pct`, labelled as the plausible advert that made the step is.

    A re-post at another price is a step too.
    """
    listings, prices = history.listings, history.prices
    standing, is_usable = standing_from(listings), listings["excluded"].isna().to_numpy()
    rows = pd.Index(listings["key"]).get_indexer(prices["key"])
    within = prices.assign(was=prices.groupby("key")["price"].shift()).set_axis(listings.index[rows])
    within = within[is_usable[rows] & (day_numbers(prices, "date") >= standing[rows])]

    adverts = listings[["car", "first_seen", "first_price", "price"]].assign(standing=standing)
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
