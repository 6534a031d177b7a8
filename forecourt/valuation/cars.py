"""A user's cars in the shape of stored listings, so that both are valued alike."""

import datetime as dt
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from forecourt.history.record import HISTORY_COLUMNS, Status
from forecourt.history.same_car import in_price_range, match_adverts
from forecourt.listings.arrays import Columns, numbers
from forecourt.listings.catalogue import Catalogue
from forecourt.listings.families import read_name
from forecourt.listings.frames import (
    Arrays,
    arrays_of,
    blanked,
    chosen,
    distinct_rows,
    rows_or_unknown,
    texts,
    unknown,
)
from forecourt.listings.names import name_key
from forecourt.listings.record import DAY, DESCRIPTION, TEXT, extra_columns
from forecourt.listings.resolver import NAMING, resolved_arrays, stated_arrays
from forecourt.listings.versions import version_words

# Pandas cannot count back much further.
_LONGEST_IN_STOCK = 9_999
_MATCHED = ("id", "key", "car", "status", "price")


@dataclass(frozen=True)
class Cars:
    # The listing columns, RESOLVED, extras, HISTORY_COLUMNS and `listing`, the number of a car's own advert.
    described: pd.DataFrame
    # For each fact, the cars that took it from their own advert.
    from_advert: Columns
    # The adverts that each car may be, the likeliest first: _MATCHED, and their `match`.
    matched: pd.DataFrame
    # The key of the likeliest live one.
    possible_advert: ExtensionArray


def identify(given: pd.DataFrame, adverts: pd.DataFrame, today: dt.date, catalogue: Catalogue) -> Cars:
    """Gives a car with its own advert that advert's history, and the facts that the user left out.

    `given` is resolved, counts its rows from 0, and has `days_in_stock`. Any other car is a fresh
    advert, or one as old as its days in stock.
    """
    matches, count = match_adverts(given, adverts), len(given)
    rows, places, is_own_match = (matches[name].to_numpy() for name in ("row", "advert", "is_own"))
    stored = arrays_of(adverts) | {"listing": pd.array(adverts.index, "Int64")}
    matched = {name: stored[name].take(places) for name in _MATCHED} | {"match": matches["match"].array}
    own_places = _first_of_each(rows[is_own_match], places[is_own_match], count)
    is_own, found = own_places >= 0, rows_or_unknown(stored, own_places)
    # What an advert states outranks what a name implies.
    own, read = stated_arrays(found), arrays_of(given)
    stated = stated_arrays(read) | {
        "model": chosen(_says_no_more(read, found), found["model"], read["model"])
    }

    facts = ["price", *DESCRIPTION, *extra_columns(adverts)]
    stated |= {name: unknown(count, TEXT) for name in facts if name not in stated}
    from_advert = {name: stated[name].isna() & ~own[name].isna() for name in facts}
    described = stated | {name: chosen(lent, own[name], stated[name]) for name, lent in from_advert.items()}
    # The hash of an advert's description stands for that description alone.
    described |= {name: own[name] for name in (*HISTORY_COLUMNS, "listing") if name != "digest"}
    price, year, mileage = (np.asarray(described[name]) for name in ("price", "year", "mileage"))
    # An advert is excluded for its figures, so the reason holds only while the user gives much the same ones.
    is_unchanged = in_price_range(price / np.asarray(own["price"])) | np.isnan(price)
    for name, figures in (("year", year), ("mileage", mileage)):
        is_unchanged &= (figures == np.asarray(own[name])) | np.isnan(figures)
    in_stock = pd.to_timedelta(np.clip(numbers(given, "days_in_stock"), 0, _LONGEST_IN_STOCK), "D")
    posted = chosen(
        stated["posted"].isna(), (pd.Timestamp(today) - in_stock).astype(DAY).array, stated["posted"]
    )
    described |= {
        "id": chosen(is_own, own["id"], stated["id"]),
        "posted": chosen(is_own, own["posted"], posted),
        "excluded": blanked(own["excluded"], ~is_unchanged),
        # The models hold out the likeliest advert, even where it cannot be called the car's own.
        "car": stored["car"].take(_first_of_each(rows, places, count), allow_fill=True),
    }
    described = resolved_arrays(described, count, catalogue)
    # The catalogue may have changed since the advert's name was read.
    is_named_alike = is_own & np.all(
        [texts(described[name]) == texts(found[name]) for name in NAMING], axis=0
    )
    described |= {
        name: chosen(is_named_alike, found[name], described[name]) for name in ("family", "version")
    }
    del from_advert["url"], from_advert["posted"]
    is_live = matched["status"] == Status.LIVE
    possible = stored["key"].take(_first_of_each(rows[is_live], places[is_live], count), allow_fill=True)
    return Cars(pd.DataFrame(described, given.index), from_advert, pd.DataFrame(matched, rows), possible)


def _first_of_each(rows: np.ndarray, places: np.ndarray, count: int) -> np.ndarray:
    """For each of so many rows, the first place that is paired with it, or -1."""
    firsts = np.full(count, -1)
    paired, at = np.unique(rows, return_index=True)
    firsts[paired] = places[at]
    return firsts


def _says_no_more(given: Arrays, own: Arrays) -> np.ndarray:
    """Whether the advert's model holds all that the given one says, as its '320' does for a '3 Series'."""

    def holds_all(make: str, family: str, model: str, *advert: str) -> bool:
        own_make, own_family, version, title = advert
        if not own_family or (name_key(make), name_key(family)) != (name_key(own_make), name_key(own_family)):
            return False
        return set(version_words(read_name(make, model).version)) <= set(version_words(f"{version} {title}"))

    codes, pairs = distinct_rows(
        *(given[name] for name in ("make", "family", "model")),
        *(own[name] for name in ("make", "family", "version", "title")),
    )
    return np.array([holds_all(*pair) for pair in pairs], bool)[codes]
