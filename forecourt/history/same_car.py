"""Whether two descriptions are of one car. Re-posts, folds, comparables and a user's cars all ask here."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np
import pandas as pd

from forecourt.history.record import Status
from forecourt.listings.arrays import combine, hashes, map_distinct, numbers
from forecourt.listings.names import model_keys, name_keys
from forecourt.sources.urls import address_key

# Sellers round to this, so such a reading identifies nothing.
ROUND_MILEAGE = 100
# Below this, new and delivery-mileage cars share readings all the time.
LEAST_MILEAGE = 1_000
# An advert, or someone who copies it, may round a reading by up to this.
ROUNDING = 1_000
# A car's new price over its old one.
PRICE_RANGE = (0.8, 1.1)
# Where both descriptions state one of these, they must agree.
FIXED_FIELDS = ("site", "month", "fuel", "gearbox", "body", "engine_cc", "colour", "seller")
# Without an exact reading, this many of these must agree and none may differ.
TELLING_FIELDS = ("title", "location", "colour", "month", "equipment")
TELLING_AGREEMENTS = 2
DETAILS = sorted({*FIXED_FIELDS, *TELLING_FIELDS})
# Among more adverts that fit a car, it cannot be told apart, and pairing them would take quadratic time.
MOST_MATCHES = 50


class Match(IntEnum):
    NONE = 0
    # The advert is no comparable of the car, and a model that learnt from it must not value the car.
    POSSIBLE = 1
    # Nor is it a rival.
    SAME = 2


def is_exact(mileage: np.ndarray) -> np.ndarray:
    """Whether a reading is one that another car is unlikely to share."""
    return (mileage >= LEAST_MILEAGE) & (mileage % ROUND_MILEAGE != 0)


def twin_keys(cars: pd.DataFrame) -> np.ndarray:
    """Equal for adverts that may be one car posted twice. Stored models hold these keys."""
    figures = (np.nan_to_num(numbers(cars, name)).view(np.uint64) + 1 for name in ("year", "mileage"))
    return combine(hashes(cars, "make"), hashes(cars, "model") + 1, *figures)


def coded(cars: pd.DataFrame) -> pd.DataFrame:
    """The cars with their DETAILS as numbers, since pairs are many. 1,968 cc is the 2.0 of another advert."""
    codes = {
        name: pd.factorize(cars[name].astype("str").str.lower())[0]
        for name in DETAILS
        if name not in ("month", "engine_cc")
    }
    texts = {name: np.where(column < 0, np.nan, column) for name, column in codes.items()}
    return cars.assign(**texts, engine_cc=np.round(numbers(cars, "engine_cc"), -2))


def compare(
    first: pd.DataFrame, second: pd.DataFrame, fields: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """For `coded` pairs: how many of the fields agree, and whether any that both state differs."""
    gaps = np.abs(first[list(fields)].to_numpy(float) - second[list(fields)].to_numpy(float))
    return (gaps == 0).sum(axis=1), (gaps > 0).any(axis=1)


def match_adverts(cars: pd.DataFrame, adverts: pd.DataFrame) -> pd.DataFrame:
    """The stored adverts that each car may be, the likeliest first.

    `row` and `advert` are positions in the two frames, and `match` is their Match. `is_own` marks at most one
    advert for a car: the one that its id or address names, or else a live one that no other fits as well.
    """
    both = _described(pd.concat([cars, adverts], ignore_index=True))
    rows, places = _pairs(both[: len(cars)], both[len(cars) :].sort_values(["is_live", "last_seen"]))
    ours, theirs = (both.take(these).reset_index(drop=True) for these in (rows, places))

    agreements, contradicts = compare(ours, theirs, ("make", "model", "year"))
    its_address = ours["address"] == theirs["address"]
    # A dealer's stock number can be another advert's id, so an id needs the car's name or year beside it.
    its_id = (ours["id"] == theirs["id"]) & (agreements > 0) & ~compare(ours, theirs, ["make", "model"])[1]
    # Beside an address, one of the three may be a correction.
    named = ((its_address | its_id) & ~contradicts) | (its_address & (agreements > 1))
    named &= ~compare(ours, theirs, ["site"])[1]
    gap, ratio = (ours["mileage"] - theirs["mileage"]).abs(), ours["price"] / theirs["price"]
    alike = (ours["model_key"] == theirs["model_key"]) & (ours["year"] == theirs["year"]) & (gap < ROUNDING)
    exact = alike & (gap == 0) & is_exact(ours["mileage"].to_numpy())
    alike &= ~compare(ours, theirs, FIXED_FIELDS)[1]
    telling, differs = compare(ours, theirs, TELLING_FIELDS)
    # People write their own titles and equipment lists, so those alone do not tell two cars apart.
    elsewhere, near_price = compare(ours, theirs, ["location"])[1], ratio.between(*PRICE_RANGE)
    same_reading = (ratio == 1) & (exact | ((gap == 0) & ~elsewhere))
    rounded = (ratio == 1) & ~differs & (telling >= TELLING_AGREEMENTS)
    repriced = exact & ~elsewhere & (near_price | ratio.isna())
    is_same = named | (alike & (same_reading | rounded | repriced))
    is_possible = its_address | its_id | exact | (alike & (near_price | ((gap == 0) & ~differs)))
    merits = {
        "match": np.select([is_same, is_possible], [Match.SAME, Match.POSSIBLE], Match.NONE),
        "named": named,
        "exact": exact,
        "is_live": theirs["is_live"],
        "same_price": ratio == 1,
        "nearness": -gap.fillna(0),
        "agreements": compare(ours, theirs, DETAILS)[0],
        "price_nearness": -(ratio - 1).abs().fillna(0),
    }
    pairs = pd.DataFrame(merits | {"row": rows, "advert": places - len(cars), **theirs[["car", "last_seen"]]})
    pairs = pairs[pairs["match"] > Match.NONE].sort_values([*merits, "last_seen", "car"], ascending=False)
    is_tied = pairs.drop_duplicates(["row", "car"]).duplicated(["row", *merits], keep=False)
    is_sure = pairs["named"] | (pairs["is_live"] & ~is_tied.reindex(pairs.index, fill_value=True))
    is_own = ~pairs.duplicated("row") & (pairs["match"] == Match.SAME) & is_sure
    return pairs[["row", "advert", "match"]].assign(is_own=is_own)


def _described(cars: pd.DataFrame) -> pd.DataFrame:
    names = {name: pd.factorize(name_keys(cars[name]))[0] for name in ("make", "model")}
    return coded(cars[["id", "car", "year", "mileage", "price", "last_seen", *DETAILS]]).assign(
        **{name: np.where(cars[name].isna(), np.nan, codes) for name, codes in names.items()},
        model_key=model_keys(cars),
        address=map_distinct(cars["url"], address_key),
        is_live=cars["status"] == Status.LIVE,
    )


def _pairs(ours: pd.DataFrame, theirs: pd.DataFrame) -> np.ndarray:
    """Two rows of labels, for the pairs worth comparing. Of a crowd of `theirs`, the last are kept."""
    by_mileage, by_price = (["model_key", "year", name] for name in ("mileage", "price"))
    joins = [(ours, theirs, on) for on in (["id"], ["address"], by_mileage, by_price, [*by_price, "mileage"])]
    # Either side may have rounded the other's reading.
    to_round, found = {"mileage": -3}, []
    joins += [(ours.round(to_round), theirs, by_mileage), (ours, theirs.round(to_round), by_mileage)]
    for *sides, on in joins:
        left, right = (side[on].dropna().reset_index() for side in sides)
        if len(left) and len(right):
            joined = left.merge(right.groupby(on).tail(MOST_MATCHES), on=on, validate="many_to_many")
            found.append(joined[["index_x", "index_y"]].to_numpy())
    return np.unique(np.vstack([np.empty((0, 2), int), *found]), axis=0).T
