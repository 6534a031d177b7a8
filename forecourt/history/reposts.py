"""Finding the advert that a new one repeats. A wrong link hides a car, so doubt means no link."""

import datetime as dt
from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecourt.history import same_car
from forecourt.listings.arrays import runs, take

REPOST_DAYS = 30
# One advert that ends within so many days before its like begins is evidence in itself.
PROMPT_DAYS = 7
# The new price over the old, at most, for a seller's cut. Like cars priced by formula differ by less.
CUT = 0.995
# Cars of a kind within this distance of each other may be twins from one fleet.
TWIN_MILEAGE = 2_000
# Among more such cars nobody can be told apart, and pairing them up would take quadratic time.
CROWD = 200
# New adverts are weighed this many at a time, which bounds the pairs in memory.
BATCH = 2_000
COLUMNS = sorted(["year", "mileage", *same_car.DETAILS])
_TRACKED = ("mileage", "known_price", "last_seen", "is_absent", "was_reposted")


@dataclass(frozen=True)
class Reposts:
    # For each new advert that repeats an old one, the old one's label.
    links: pd.Series
    # Adverts that turn out to have a twin, so that earlier links from them are in doubt.
    twins: np.ndarray


def find_reposts(pool: pd.DataFrame, today: dt.date) -> Reposts:
    """Weigh today's new adverts against those of the last REPOST_DAYS.

    `pool` has COLUMNS, `model_key`, `known_price`, `car`, `first_seen`, `last_seen`, and whether each
    advert `is_absent` and `was_reposted`.
    """
    mileage, year = pool["mileage"].to_numpy(), pool["year"].to_numpy()
    rows = np.flatnonzero(
        (mileage >= same_car.LEAST_MILEAGE) & ~np.isnan(year) & (pool["model_key"].array != "/")
    )
    kind, mileage = pd.factorize((pool["model_key"].array.factorize()[0] + 1j * year)[rows])[0], mileage[rows]
    # On this line, cars of one model and year lie as far apart as their readings, and far from all others.
    place = kind * (mileage.max(initial=0) + 2 * TWIN_MILEAGE) + mileage
    new = np.flatnonzero(pool["first_seen"].to_numpy()[rows] == np.datetime64(today))
    has_left = (pool["is_absent"].to_numpy() | pool["was_reposted"].to_numpy())[rows]
    new = new[_near(np.sort(place[has_left]), place[new])[1] > 0]
    order = np.argsort(place)
    first, sizes = _near(place[order], place[new])
    sizes[sizes > CROWD] = 0
    found = [
        _weigh(pool, rows[_pairs(new[batch], order, first[batch], sizes[batch])], today)
        for batch in (slice(start, start + BATCH) for start in range(0, len(new), BATCH))
    ]
    if not found:
        return Reposts(pd.Series(index=pool.index[:0], dtype="int64"), np.array([], "int64"))
    links = pd.concat(part.links for part in found)
    return Reposts(
        links[~links.duplicated(keep=False)], np.unique(np.concatenate([part.twins for part in found]))
    )


def _near(line: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where on the sorted line the neighbours of each place begin, and how many they are."""
    first = np.searchsorted(line, places - TWIN_MILEAGE, side="left")
    return first, np.searchsorted(line, places + TWIN_MILEAGE, side="right") - first


def _pairs(new: np.ndarray, order: np.ndarray, first: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Two rows of positions: each new advert, and each of its neighbours."""
    neighbours, of_new = runs(first, sizes)
    new_at, other_at = new[of_new], order[neighbours]
    return np.array([new_at, other_at])[:, new_at != other_at]


def _weigh(pool: pd.DataFrame, pairs: np.ndarray, today: dt.date) -> Reposts:
    paired, places = np.unique(pairs, return_inverse=True)
    pool = pool.take(paired)
    adverts = same_car.detail_codes(pool) | {name: pool[name].to_numpy() for name in _TRACKED}
    adverts |= {
        "car": pd.factorize(pool["car"])[0],
        "label": pool.index.to_numpy(),
        "number": np.arange(len(pool)),
    }
    new, other = (take(adverts, rows) for rows in places)
    gain, same_site = new["mileage"] - other["mileage"], new["site"] == other["site"]
    unrounded = same_car.is_exact(new["mileage"]) & same_car.is_exact(other["mileage"])
    exact = (gain == 0) & unrounded
    # Only an exact reading follows a car to another site. One that is still there may be a copy, not a twin.
    in_reach = same_site | (exact & other["is_absent"])
    alike = in_reach & ~same_car.compare(new, other, same_car.FIXED_DETAILS)[1]
    new, other = take(new, alike), take(other, alike)
    gain, unrounded, exact, same_site = (each[alike] for each in (gain, unrounded, exact, same_site))
    agreements, differs = same_car.compare(new, other, same_car.TELLING_FIELDS)
    ratio = new["known_price"] / other["known_price"]
    is_prompt = np.datetime64(today) - other["last_seen"] <= np.timedelta64(PROMPT_DAYS, "D")
    has_left = other["is_absent"] & ~other["was_reposted"]
    # A car may have been driven a little between its adverts, but then the second follows promptly.
    near = (gain == 0) | (is_prompt & (gain > 0) & (gain < same_car.ROUNDING))
    near &= (agreements >= same_car.TELLING_AGREEMENTS) & ~differs
    # A fleet's cars often share a round reading and every detail. Then the price must be the same, or cut.
    near &= unrounded | (ratio == 1) | (ratio <= CUT)

    # A second car that fits as well as the first means twins, and we cannot tell which one came back.
    exact_cars, near_cars = (
        same_car.count_distinct(new["number"], np.where(fitting, other["car"], np.nan))
        for fitting in (exact, ~differs)
    )
    fits = (exact & (exact_cars == 1)) | (near & (exact_cars == 0) & (near_cars == 1))
    linked = fits & has_left & (same_car.in_price_range(ratio) | (np.isnan(ratio) & exact))

    # All that fit are adverts of one car, and the one most like the new advert is the one that it repeats.
    order = np.lexsort([other["label"], other["last_seen"], agreements, same_site])
    links = pd.Series(other["label"][order], new["label"][order])[linked[order]]
    identical = (gain == 0) & ~differs & same_site
    is_beside = identical & (other["last_seen"] == np.datetime64(today))
    return Reposts(
        links[~links.index.duplicated(keep="last")],
        np.unique(other["label"][identical & np.isin(new["label"], new["label"][is_beside])]),
    )
