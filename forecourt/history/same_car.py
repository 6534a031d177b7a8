"""Whether two descriptions are of one car. Re-posts, folds, comparables and a user's cars all ask here."""

from collections.abc import Callable, Sequence
from enum import IntEnum

import numpy as np
import pandas as pd

from forecourt.history.record import Status
from forecourt.listings.arrays import UNSTATED, Columns, combine, hashes, numbers, runs, take
from forecourt.listings.frames import texts
from forecourt.listings.names import name_key
from forecourt.listings.record import DAY
from forecourt.listings.resolver import inferred_rows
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


def twin_keys(cars: pd.DataFrame) -> np.ndarray:
    """Equal for adverts that may be one car posted twice. Stored models hold these keys."""
    figures = (_bits(np.nan_to_num(numbers(cars, name))) for name in ("year", "mileage"))
    return combine(hashes(cars, "make"), hashes(cars, "family") + 1, *figures)


def detail_codes(cars: pd.DataFrame) -> Columns:
    """The cars' DETAILS as numbers, since pairs are many. 1,968 cc is the 2.0 of another advert."""
    words = {name: _codes(cars, name, _lower) for name in DETAILS if name not in ("month", "engine_cc")}
    return words | {"month": numbers(cars, "month"), "engine_cc": np.round(numbers(cars, "engine_cc"), -2)}


def compare(
    first: Columns | pd.DataFrame, second: Columns | pd.DataFrame, fields: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """For pairs of codes: how many of the fields agree, and whether any that both state differs."""
    gaps = np.abs([np.asarray(first[name]) - np.asarray(second[name]) for name in fields])
    return (gaps == 0).sum(axis=0), (gaps > 0).sum(axis=0) > 0


def count_distinct(group: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """For each row, how many different codes its group states. Groups are numbered from 0."""
    stated = np.unique((group + 1j * codes)[~np.isnan(codes)])
    return np.bincount(stated.real.astype(int), minlength=group.max(initial=0) + 1)[group]


def in_price_range(ratio: np.ndarray) -> np.ndarray:
    return (ratio >= PRICE_RANGE[0]) & (ratio <= PRICE_RANGE[1])


def id_evidence(old: pd.DataFrame, new: pd.DataFrame) -> Columns:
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
    return {
        "contradictions": count,
        "other_kind": in_kind > 0,
        "is_other": count >= np.where(in_kind > 0, 2, 3),
        "mileage_gap": gap,
        "not_driven": not_driven,
        "other_reading": gap >= ROUNDING,
    }


def match_adverts(cars: pd.DataFrame, adverts: pd.DataFrame) -> pd.DataFrame:
    """The stored adverts that each car may be, the likeliest first.

    `row` and `advert` are positions in the two frames, and `match` is their Match. `is_own` marks at most one
    advert for a car: the one that its id or address names, or else a live one that no other fits as well.
    """
    if adverts.empty:
        return pd.DataFrame({name: np.array([], kind) for name, kind in _MATCH_COLUMNS.items()})
    stored = _described(adverts) | {
        "is_live": np.asarray(adverts["status"].array == Status.LIVE),
        "last_seen": adverts["last_seen"].to_numpy(DAY).astype(np.int64),
        "car": pd.factorize(texts(adverts["car"].array), sort=True)[0],
    }
    rows, places = _pairs(given := _described(cars), stored)
    ours, theirs = take(given, rows), take(stored, places)
    # The market may have learnt to read a name otherwise since the advert was stored.
    ours["family"] = np.where(ours["label"] == theirs["label"], theirs["family"], ours["family"])

    agreements, contradicts = compare(ours, theirs, ("make", "family", "year"))
    its_address = ours["url"] == theirs["url"]
    # A dealer's stock number can be another advert's id, so an id needs the car's name or year beside it.
    its_id = (ours["id"] == theirs["id"]) & (agreements > 0) & ~compare(ours, theirs, ["make", "family"])[1]
    # Beside an address, one of the three may be a correction.
    named = ((its_address | its_id) & ~contradicts) | (its_address & (agreements > 1))
    named &= ~compare(ours, theirs, ["site"])[1]
    gap, ratio = np.abs(ours["mileage"] - theirs["mileage"]), ours["price"] / theirs["price"]
    alike = (ours["model_key"] == theirs["model_key"]) & (ours["year"] == theirs["year"]) & (gap < ROUNDING)
    exact = alike & (gap == 0) & is_exact(ours["mileage"])
    alike &= ~compare(ours, theirs, (*FIXED_FIELDS, "badge"))[1]
    telling, differs = compare(ours, theirs, TELLING_FIELDS)
    # People write their own titles and equipment lists, so those alone do not tell two cars apart.
    elsewhere, near_price = compare(ours, theirs, ["location"])[1], in_price_range(ratio)
    same_reading = (ratio == 1) & (exact | ((gap == 0) & ~elsewhere))
    rounded = (ratio == 1) & ~differs & (telling >= TELLING_AGREEMENTS)
    repriced = exact & ~elsewhere & (near_price | np.isnan(ratio))
    is_same = named | (alike & (same_reading | rounded | repriced))
    is_possible = its_address | its_id | exact | (alike & (near_price | ((gap == 0) & ~differs)))
    merits = {
        "match": np.select([is_same, is_possible], [Match.SAME, Match.POSSIBLE], Match.NONE),
        "named": named,
        "exact": exact,
        "is_live": theirs["is_live"],
        "same_price": ratio == 1,
        "nearness": -np.nan_to_num(gap),
        "agreements": compare(ours, theirs, DETAILS)[0],
        "price_nearness": -np.nan_to_num(np.abs(ratio - 1)),
    }
    ranks = np.array([*merits.values(), theirs["last_seen"], theirs["car"]], float)
    order = np.lexsort(-ranks[::-1])
    order = order[merits["match"][order] > Match.NONE]
    pairs, ranks = take(merits | {"row": rows, "advert": places}, order), ranks[:, order]
    _, firsts, of_row = np.unique(pairs["row"], return_index=True, return_inverse=True)
    is_as_first = ranks == ranks[:, firsts[of_row]]
    is_tied = np.bincount(of_row, is_as_first[: len(merits)].all(axis=0) & ~is_as_first[-1])[of_row] > 0
    is_sure = pairs["named"] | (pairs["is_live"] & ~is_tied)
    pairs["is_own"] = (firsts[of_row] == np.arange(len(order))) & (pairs["match"] == Match.SAME) & is_sure
    return pd.DataFrame({name: pairs[name] for name in _MATCH_COLUMNS})


def _described(cars: pd.DataFrame) -> Columns:
    details = detail_codes(cars)
    # An advert's '1.2' is no evidence against its own 1,149 cc.
    for name, rows in inferred_rows(cars["inferred"].array).items():
        if name in details:
            details[name] = np.where(rows, np.nan, details[name])
    make, family, model, trim = (hashes(cars, name) + 1 for name in ("make", "family", "model", "trim"))
    return details | {
        **{name: numbers(cars, name) for name in ("year", "mileage", "price")},
        **{name: _codes(cars, name, name_key) for name in ("make", "family")},
        "id": _codes(cars, "id", str),
        "url": _codes(cars, "url", address_key),
        "badge": _codes(cars, "version", lambda text: badge(text) if badge(text).isdigit() else None),
        "model_key": _as_code(combine(make, family)),
        "label": _as_code(combine(make, model, trim)),
    }


def _codes(cars: pd.DataFrame, name: str, key: Callable[[str], str | None]) -> np.ndarray:
    """Equal where the texts' keys are, in whatever frame, and NaN where there is none."""
    labels = hashes(cars, name, lambda text: "" if (found := key(text)) is None else f"={found}")
    return np.where(labels == UNSTATED, np.nan, _as_code(labels))


def _lower(text: str) -> str:
    """Letter for letter. Python gives İ a loose dot, and a final sigma another form."""
    return text.replace("İ", "i").lower().replace("ς", "\N{GREEK SMALL LETTER SIGMA}")


def _as_code(labels: np.ndarray) -> np.ndarray:
    """As much of a hash as a float holds exactly."""
    return (labels >> 11).astype(float)


def _pairs(ours: Columns, theirs: Columns) -> np.ndarray:
    """Two rows of positions, for the pairs worth comparing. Of a crowd, the live and recent are kept."""
    (keys, rows), (their_keys, places) = _keys(ours, is_first=True), _keys(theirs, is_first=False)
    order = np.lexsort([theirs["last_seen"][places], theirs["is_live"][places], their_keys])
    start, end = (np.searchsorted(their_keys[order], keys, side) for side in ("left", "right"))
    counts = np.minimum(end - start, MOST_MATCHES)
    found, of_key = runs(end - counts, counts)
    count = len(theirs["car"])
    return np.array(np.divmod(np.unique(rows[of_key] * count + places[order[found]]), count))


def _keys(cars: Columns, is_first: bool) -> tuple[np.ndarray, np.ndarray]:
    """A key for each way in which a pair may fit, and its row. Either side may have rounded its reading."""
    id, url, *kind, mileage, price = (cars[name] for name in _PAIRED_BY)
    readings = (mileage, mileage.round(-3)) if is_first else (mileage.round(-3), mileage)
    ways = [[id], [url], [*kind, price], [*kind, mileage, price], *([*kind, m] for m in [mileage, *readings])]
    keys = np.array([combine(np.full(len(id), n, np.uint64), *map(_bits, way)) for n, way in enumerate(ways)])
    return keys[keys != UNSTATED], np.nonzero(keys != UNSTATED)[1]


def _bits(figures: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(figures), UNSTATED, figures.view(np.uint64) + 1)
