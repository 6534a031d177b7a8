"""The few adverts that a buyer of each of a dealer's cars would also look at."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from forecourt.history.matching import Likeness
from forecourt.listings.arrays import numbers, text_hash
from forecourt.pricing.comparables import COMPARABLES, NEIGHBOURS
from forecourt.valuation.advice import LEAST_STEP
from forecourt.valuation.answering import Answered
from forecourt.valuation.changes import Event
from forecourt.valuation.valuer import sure_price


def close_rivals(stock: Answered, changed: Collection[int]) -> pd.DataFrame:
    """Find the adverts most like each car, among those that are on offer or in `changed`.

    A row has the car's `place` in the stock, and the rival's `listing`, `price` and what it would ask
    `as_this_car`. The dealer's own cars are no rivals.
    """
    pool = stock.valuer.pool
    near = pool.nearest(
        stock.valued.cars, stock.valuer.models.price.reader.unit, NEIGHBOURS, gone_too=len(changed) > 0
    )
    places, ranks = np.nonzero(near.price > 0)
    as_this_car = near.price_to_value * sure_price(stock.valued.cars)[:, None]
    found = {"listing": near.listing, "price": near.price, "as_this_car": as_this_car}
    rivals = pd.DataFrame({"place": places} | {name: values[places, ranks] for name, values in found.items()})
    rivals = rivals.astype({"listing": "int64"}).join(pool.table[["on_offer", "car"]], on="listing")
    own = [text_hash(key) for car in stock.identified for key in car.stored_cars(Likeness.SAME)]
    is_rival = ~rivals["car"].isin(np.array(own, np.uint64)) & (
        rivals["on_offer"] | rivals["listing"].isin(changed)
    )
    return rivals[is_rival].groupby("place").head(COMPARABLES)


def undercuts(stock: Answered, events: pd.DataFrame) -> pd.DataFrame:
    """Return the close rivals that have just undercut one of the dealer's cars.

    `events` are the day's changes. The rival must be new or have cut its price, and be the best buy of the
    car's close rivals. Both its price and what it would ask as this car must be LEAST_STEP below the dealer's
    price. A rival that was already that cheap before its cut is no news.
    """
    rivals = close_rivals(stock, []).dropna(subset="as_this_car")
    keenest = rivals.sort_values("as_this_car", kind="stable").drop_duplicates("place")
    moves = events[events["change"].isin([Event.CUT, Event.NEW])]
    keenest = keenest.join(moves.loc[~moves.index.duplicated(), ["was"]], on="listing", how="inner")
    below = (1 - LEAST_STEP) * numbers(stock.valued.cars, "price")[keenest["place"]]
    dearer = np.maximum(keenest["price"], keenest["as_this_car"])
    was_below = dearer * keenest["was"] / keenest["price"] < below
    return keenest[(dearer < below) & ~was_below]
