"""Recognises known cars under new ids: where a site renumbers, and where a sample repeats an earlier one."""

import numpy as np
import pandas as pd

from forecourt.history import same_car
from forecourt.history.coverage import LEAST_RECURRING_SHARE, RECURRING_SHARE
from forecourt.history.naming import FEWEST_TO_JUDGE
from forecourt.history.register import Register
from forecourt.history.sightings import Day
from forecourt.listings.names import label_keys
from forecourt.listings.snapshot import Kind

_KIND = ["site", "label_key", "year", "mileage"]
_DETAILS = ["month", "fuel", "gearbox", "colour", "trim", "title", "location"]
# The surest first. Twins that agree in everything are paired in any order, which changes nothing.
_WAYS = ([*_KIND, *_DETAILS, "price"], [*_KIND, "price"], [*_KIND, *_DETAILS], _KIND)


def find_renumbered(day: Day, register: Register, sightings: pd.DataFrame, fresh: pd.DataFrame) -> pd.Series:
    """The row of the open listing that each unknown `advert` is. `sightings` are as `Naming` has them.

    A snapshot is renumbered if more of its cars are known by their description and price than by their id.
    A row without an id gets a new one whenever it changes, so a sample need only be mostly of known cars.
    """
    is_unknown = sightings["row"] < 0
    if not is_unknown.any():
        return pd.Series(dtype=int)
    by_look = is_unknown.groupby(sightings["look"]).agg(["size", "sum"])
    size, known = by_look["size"], by_look["size"] - by_look["sum"]
    is_sample = by_look.index.to_series().map(lambda number: day.looks[number].kind == Kind.SAMPLE)
    needed = np.maximum(known + 1, LEAST_RECURRING_SHARE * size).clip(lower=FEWEST_TO_JUDGE)
    needed_of_sample = (np.maximum(RECURRING_SHARE * size, FEWEST_TO_JUDGE) - known).where(is_sample)
    may_be = by_look["sum"] >= np.fmin(needed, needed_of_sample)
    unknown = sightings[is_unknown & sightings["look"].map(may_be)]
    if unknown.empty or not len(rows := register.unseen(sightings)):
        return pd.Series(dtype=int)

    columns = sorted({"site", "make", "model", "year", "mileage", *_DETAILS, *same_car.DETAILS})
    firsts = unknown.sort_values(["digest", "price"]).drop_duplicates("advert")
    new = fresh[columns].loc[firsts["digest"]].assign(price=firsts["price"].array).set_axis(firsts["advert"])
    old = register.cars(rows, columns, price=register.track["price"][rows], row=rows)
    pairs = _paired(new, old.sort_index().set_index("row"))
    # A listing that a search or a file watches has an id that can be trusted.
    pairs["is_renewed"] = pairs["is_alike"] & pd.isna(register.track["scope"][pairs["row"]])
    found = unknown[["look", "advert"]].join(pairs, on="advert", how="inner")
    counts = found.groupby("look")[["at_its_price", "is_renewed"]].sum()
    is_renumbered = found["look"].map(counts["at_its_price"].ge(needed)).astype(bool)
    is_repeated = found["look"].map(counts["is_renewed"].ge(needed_of_sample)).astype(bool)
    return pairs["row"][
        pairs.index.isin(found["advert"][is_renumbered | (is_repeated & found["is_renewed"])])
    ]


def _paired(new: pd.DataFrame, old: pd.DataFrame) -> pd.DataFrame:
    """Indexed as `new`: the `row` that labels its car in `old`, whether it is `at_its_price`, and whether it
    `is_alike` in its title, place and other telling details.
    """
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
        is_alike = ~same_car.compare(ours, theirs, same_car.TELLING_FIELDS)[1]
        paired = {"row": theirs.index, "at_its_price": ratio == 1, "is_alike": is_alike}
        found.append(pd.DataFrame(paired, ours.index)[fits])
        new, old = new.drop(ours.index[fits]), old.drop(theirs.index[fits])
    return pd.concat(found)
