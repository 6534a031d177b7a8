"""Whether two descriptions are of one car. Re-posts, folds, comparables and a user's cars all ask here."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from forecourt.history.record import Status
from forecourt.listings.arrays import UNSTATED, combine, hashes, map_distinct, numbers
from forecourt.listings.names import label_keys, model_keys, name_keys
from forecourt.listings.resolver import as_stated
from forecourt.listings.versions import badge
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
FIXED_DETAILS = ("month", "fuel", "gearbox", "body", "engine_cc", "colour", "seller")
FIXED_FIELDS = ("site", *FIXED_DETAILS)
# Without an exact reading, this many of these must agree and none may differ.
TELLING_FIELDS = ("title", "location", "colour", "month", "equipment")
TELLING_AGREEMENTS = 2
DETAILS = sorted({*FIXED_FIELDS, *TELLING_FIELDS})
# Among more adverts that fit a car, it cannot be told apart, and pairing them would take quadratic time.
MOST_MATCHES = 50
# What tells whether an id still names its car.
ID_FACTS = ["make", "model", "year", "mileage", "fuel", "gearbox", "colour"]
# A car on offer may be driven this far between two sightings.
MOST_DRIVEN = 5_000
FAR_OTHER_READING = 25_000
_MATCH_COLUMNS = {"row": int, "advert": int, "match": int, "is_own": bool}
_PAIRED_BY = ("id", "url", "model_key", "year", "mileage", "price")


class Match(IntEnum):
    NONE = 0
    # The advert is no comparable of the car, and a model that learnt from it must not value the car.
    POSSIBLE = 1
    # Nor is it a rival.
    SAME = 2


def is_exact(mileage: np.ndarray) -> np.ndarray:
    """Whether a reading is one that another car is unlikely to share."""
    return (mileage >= LEAST_MILEAGE) & (mileage % ROUND_MILEAGE != 0)


def twin_keys(cars: pd.DataFrame, named_by: str = "family") -> np.ndarray:
    """Equal for adverts that may be one car posted twice. Stored models hold these keys."""
    figures = (_bits(np.nan_to_num(numbers(cars, name))) for name in ("year", "mileage"))
    return combine(hashes(cars, "make"), hashes(cars, named_by) + 1, *figures)


def coded(cars: pd.DataFrame) -> pd.DataFrame:
    """The cars with their DETAILS as numbers, since pairs are many. 1,968 cc is the 2.0 of another advert."""
    return cars.assign(**detail_codes(cars))


def detail_codes(cars: pd.DataFrame) -> dict[str, np.ndarray]:
    def codes(name: str) -> np.ndarray:
        texts = pa.array(cars[name].astype("str").array, pa.large_string(), from_pandas=True)
        texts = texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts
        return pc.utf8_lower(texts).dictionary_encode().indices.to_numpy(zero_copy_only=False).astype(float)

    words = {name: codes(name) for name in DETAILS if name not in ("month", "engine_cc")}
    return words | {"month": numbers(cars, "month"), "engine_cc": np.round(numbers(cars, "engine_cc"), -2)}


def compare(
    first: pd.DataFrame, second: pd.DataFrame, fields: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """For `coded` pairs: how many of the fields agree, and whether any that both state differs."""
    gaps = np.abs([first[name].to_numpy(float) - second[name].to_numpy(float) for name in fields])
    return (gaps == 0).sum(axis=0), (gaps > 0).sum(axis=0) > 0


def id_evidence(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """For pairs of descriptions under one id, with ID_FACTS and `price`: whether the new `is_other` car.

    Sellers do correct two things at once, so it takes three contradictions, or two of which one is in the
    name or the year. Another make and a far other reading count twice, and an unchanged reading against them.
    """

    def differs(*names: str) -> np.ndarray:
        labels = [(hashes(old, name), hashes(new, name)) for name in names]
        return np.any(
            [(one != other) & (np.minimum(one, other) != UNSTATED) for one, other in labels], axis=0
        )

    years, gain = (numbers(new, name) - numbers(old, name) for name in ("year", "mileage"))
    ratio, gap = numbers(new, "price") / numbers(old, "price"), np.abs(gain)
    in_kind = np.sum([differs("make"), differs("make", "model"), np.abs(years) > 0], axis=0)
    in_detail = [
        differs("fuel", "gearbox", "colour"),
        not_driven := (gain <= -ROUNDING) | (gain > MOST_DRIVEN),
        gap > FAR_OTHER_READING,
        (ratio < PRICE_RANGE[0]) | (ratio > PRICE_RANGE[1]),
    ]
    count = in_kind + np.sum(in_detail, axis=0) - ((gap == 0) & (numbers(new, "mileage") >= LEAST_MILEAGE))
    evidence = {
        "contradictions": count,
        "other_kind": in_kind > 0,
        "is_other": count >= np.where(in_kind > 0, 2, 3),
    }
    return pd.DataFrame(
        evidence | {"mileage_gap": gap, "not_driven": not_driven, "other_reading": gap >= ROUNDING}
    )


def match_adverts(cars: pd.DataFrame, adverts: pd.DataFrame) -> pd.DataFrame:
    """The stored adverts that each car may be, the likeliest first.

    `row` and `advert` are positions in the two frames, and `match` is their Match. `is_own` marks at most one
    advert for a car: the one that its id or address names, or else a live one that no other fits as well.
    """
    if adverts.empty:
        return pd.DataFrame(columns=list(_MATCH_COLUMNS)).astype(_MATCH_COLUMNS)
    both = _described(pd.concat([cars, adverts], ignore_index=True))
    rows, places = _pairs(both[: len(cars)], both[len(cars) :].sort_values(["is_live", "last_seen"]))
    ours, theirs = (both.take(these).reset_index(drop=True) for these in (rows, places))
    # The market may have learnt to read a name otherwise since the advert was stored.
    ours["family"] = ours["family"].mask(ours["label"] == theirs["label"], theirs["family"])

    agreements, contradicts = compare(ours, theirs, ("make", "family", "year"))
    its_address = ours["url"] == theirs["url"]
    # A dealer's stock number can be another advert's id, so an id needs the car's name or year beside it.
    its_id = (ours["id"] == theirs["id"]) & (agreements > 0) & ~compare(ours, theirs, ["make", "family"])[1]
    # Beside an address, one of the three may be a correction.
    named = ((its_address | its_id) & ~contradicts) | (its_address & (agreements > 1))
    named &= ~compare(ours, theirs, ["site"])[1]
    gap, ratio = (ours["mileage"] - theirs["mileage"]).abs(), ours["price"] / theirs["price"]
    alike = (ours["model_key"] == theirs["model_key"]) & (ours["year"] == theirs["year"]) & (gap < ROUNDING)
    exact = alike & (gap == 0) & is_exact(ours["mileage"].to_numpy())
    alike &= ~compare(ours, theirs, (*FIXED_FIELDS, "badge"))[1]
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
    names = {name: name_keys(cars[name]).where(cars[name].notna()) for name in ("make", "family")}
    names |= {"id": cars["id"], "model_key": model_keys(cars), "url": map_distinct(cars["url"], address_key)}
    names["label"] = label_keys(cars) + "/" + name_keys(cars["trim"])
    names["badge"] = map_distinct(
        cars["version"], lambda text: badge(text) if badge(text).isdigit() else None
    )
    # An advert's '1.2' is no evidence against its own 1,149 cc.
    kept = coded(as_stated(cars[["car", "year", "mileage", "price", "last_seen", "inferred", *DETAILS]]))
    return kept.assign(**{n: _codes(names[n]) for n in names}, is_live=cars["status"] == Status.LIVE)


def _codes(texts: pd.Series) -> np.ndarray:
    codes = pd.factorize(texts)[0]
    return np.where(codes < 0, np.nan, codes)


def _pairs(ours: pd.DataFrame, theirs: pd.DataFrame) -> np.ndarray:
    """Two rows of labels, for the pairs worth comparing. Of a crowd of `theirs`, the last are kept."""
    left, right = _keys(ours, is_first=True), _keys(theirs, is_first=False)
    joined = left.merge(right.groupby("key").tail(MOST_MATCHES), on="key", validate="many_to_many")
    return np.unique(joined[["label_x", "label_y"]].to_numpy(), axis=0).T


def _keys(cars: pd.DataFrame, is_first: bool) -> pd.DataFrame:
    """A key for each way in which a pair may fit. Either side may have rounded the other's reading."""
    id, url, *kind, mileage, price = (numbers(cars, name) for name in _PAIRED_BY)
    readings = (mileage, mileage.round(-3)) if is_first else (mileage.round(-3), mileage)
    ways = [[id], [url], [*kind, price], [*kind, mileage, price], *([*kind, m] for m in [mileage, *readings])]
    keys = [combine(np.full(len(cars), n, np.uint64), *map(_bits, way)) for n, way in enumerate(ways)]
    table = pd.DataFrame({"key": np.concatenate(keys), "label": np.tile(cars.index, len(ways))})
    return table[table["key"] != UNSTATED]


def _bits(figures: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(figures), UNSTATED, figures.view(np.uint64) + 1)
