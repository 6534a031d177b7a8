"""Recognises a site's cars under new ids, on the day that most of them change."""

import numpy as np
import pandas as pd

from forecourt.history import same_car
from forecourt.history.coverage import LEAST_RECURRING_SHARE
from forecourt.history.naming import FEWEST_TO_JUDGE
from forecourt.history.register import Register
from forecourt.listings.names import label_keys

_KIND = ["site", "label_key", "year", "mileage"]
_DETAILS = ["month", "fuel", "gearbox", "colour", "trim", "title", "location"]
# The surest first. Twins that agree in everything are paired in any order, which changes nothing.
_WAYS = ([*_KIND, *_DETAILS, "price"], [*_KIND, "price"], [*_KIND, *_DETAILS], _KIND)


def find_renumbered(register: Register, sightings: pd.DataFrame, fresh: pd.DataFrame) -> pd.Series:
    """The row of the open listing that each unknown `advert` is. `sightings` are as `Naming` has them.

    A snapshot is renumbered if more of its cars are known by their description than by their id.
    """
    is_unknown = sightings["row"] < 0
    if is_unknown.sum() < FEWEST_TO_JUDGE:
        return pd.Series(dtype=int)
    by_look = is_unknown.groupby(sightings["look"]).agg(["size", "sum"])
    needed = np.maximum(by_look["size"] - by_look["sum"] + 1, LEAST_RECURRING_SHARE * by_look["size"])
    needed = needed.clip(lower=FEWEST_TO_JUDGE)
    unknown = sightings[is_unknown & sightings["look"].map(by_look["sum"] >= needed)]
    if unknown.empty or not len(rows := register.unseen(sightings)):
        return pd.Series(dtype=int)

    columns = sorted({"site", "make", "model", "year", "mileage", *_DETAILS, *same_car.DETAILS})
    firsts = unknown.sort_values(["digest", "price"]).drop_duplicates("advert")
    new = fresh[columns].loc[firsts["digest"]].assign(price=firsts["price"].array).set_axis(firsts["advert"])
    old = register.cars(rows, columns, price=register.track["price"][rows], row=rows)
    pairs = _paired(new, old.sort_index().set_index("row"))
    at_its_price = unknown["advert"].map(pairs["at_its_price"]).astype(float).groupby(unknown["look"]).sum()
    renumbered = unknown["look"].isin(at_its_price.index[at_its_price >= needed[at_its_price.index]])
    return pairs["row"][pairs.index.isin(unknown["advert"][renumbered])]


def _paired(new: pd.DataFrame, old: pd.DataFrame) -> pd.DataFrame:
    """Indexed as `new`: the `row` that labels its car in `old`, and whether it is `at_its_price`."""
    both = pd.concat([new, old])
    both = both.assign(label_key=label_keys(both), **same_car.detail_codes(both))
    new, old = (
        cars[cars["year"].notna() | cars["mileage"].notna()] for cars in (both[: len(new)], both[len(new) :])
    )
    found = []
    for way in _WAYS:
        ours, theirs = (
            cars[way].assign(twin=cars.groupby(way, dropna=False).cumcount(), label=cars.index)
            for cars in (new, old)
        )
        pairs = ours.merge(theirs, on=[*way, "twin"])
        ours, theirs = new.loc[pairs["label_x"]], old.loc[pairs["label_y"]]
        ratio = ours["price"].to_numpy() / theirs["price"].to_numpy()
        low, high = same_car.PRICE_RANGE
        fits = ~same_car.compare(ours, theirs, same_car.FIXED_FIELDS)[1] & ~((ratio < low) | (ratio > high))
        found.append(pd.DataFrame({"row": theirs.index, "at_its_price": ratio == 1}, ours.index)[fits])
        new, old = new.drop(ours.index[fits]), old.drop(theirs.index[fits])
    return pd.concat(found)
