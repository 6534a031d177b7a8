"""Finding the advert that a new one repeats. A wrong link hides a car, so doubt means no link."""

import datetime as dt
from dataclasses import dataclass

import numpy as np
import pandas as pd

REPOST_DAYS = 30
# Below this, new and delivery-mileage cars share readings all the time.
LEAST_MILEAGE = 1_000
# A car may have been driven a little between its adverts.
MILEAGE_GAIN = 500
# Cars of a kind within this distance of each other may be twins from one fleet.
TWIN_MILEAGE = 2_000
# Among more such cars nobody can be told apart, and pairing them up would take quadratic time.
CROWD = 200
# Sellers round to this, so such a reading identifies nothing.
ROUND_MILEAGE = 100
# The new price over the old one.
PRICE_RANGE = (0.8, 1.1)
# Where both adverts state one of these, they must agree.
FIXED_FIELDS = ("site", "month", "fuel", "gearbox", "body", "engine_cc", "colour", "seller")
# Without an exact reading, this many of these must agree and none may differ.
TELLING_FIELDS = ("title", "location", "colour", "month", "equipment")
TELLING_AGREEMENTS = 2
COLUMNS = sorted({"year", "mileage", *FIXED_FIELDS, *TELLING_FIELDS})


@dataclass(frozen=True)
class Reposts:
    # For each new advert that repeats an old one, the old one's label.
    links: pd.Series
    # Adverts that turn out to have a twin, so that earlier links from them are in doubt.
    twins: np.ndarray


def find_reposts(pool: pd.DataFrame, today: dt.date) -> Reposts:
    """Weigh today's new adverts against those of the last REPOST_DAYS.

    `pool` has COLUMNS, `model_key`, `known_price`, `car`, `first_seen`, `last_seen`, and whether each
    advert `has_left` and not yet been re-posted.
    """
    pool = pool[(pool["mileage"] >= LEAST_MILEAGE) & pool["year"].notna() & (pool["model_key"] != "/")]
    pairs = _neighbours(pool, np.flatnonzero(pool["first_seen"] == pd.Timestamp(today)))
    paired, places = np.unique(pairs, return_inverse=True)
    pool = pool.iloc[paired]
    # Pairs are many, so text is compared by number.
    texts = pool.select_dtypes(["str", "object"])
    pool = pool.assign(**{name: _numbered(column) for name, column in texts.items()})
    new, other = (pool.iloc[rows].reset_index(names="label") for rows in places)
    alike = ~_compare(new, other, FIXED_FIELDS)[1]
    new, other = new[alike], other[alike]

    gain = new["mileage"] - other["mileage"]
    unrounded = (new["mileage"] % ROUND_MILEAGE != 0) & (other["mileage"] % ROUND_MILEAGE != 0)
    exact = (gain == 0) & unrounded
    agreements, differs = _compare(new, other, TELLING_FIELDS)
    ratio = new["known_price"] / other["known_price"]
    # A fleet's cars often share a round reading and every detail. Then the price must be the same too.
    near = gain.between(0, MILEAGE_GAIN) & (agreements >= TELLING_AGREEMENTS) & ~differs
    near &= unrounded | (ratio == 1)

    # A second car that fits as well as the first means twins, and we cannot tell which one came back.
    exact_cars = other["car"].where(exact).groupby(new["label"]).transform("nunique")
    near_cars = other["car"].where(~differs).groupby(new["label"]).transform("nunique")
    fits = (exact & (exact_cars == 1)) | (near & (exact_cars == 0) & (near_cars == 1))
    linked = fits & other["has_left"] & (ratio.between(*PRICE_RANGE) | (ratio.isna() & exact))

    links = pd.Series(other["label"][linked].to_numpy(), index=new["label"][linked].to_numpy())
    identical = (gain == 0) & ~differs
    beside_its_twin = (
        (identical & (other["last_seen"] == pd.Timestamp(today))).groupby(new["label"]).transform("any")
    )
    return Reposts(
        links[~links.index.duplicated(keep=False) & ~links.duplicated(keep=False)],
        other["label"][identical & beside_its_twin].unique(),
    )


def _neighbours(pool: pd.DataFrame, new: np.ndarray) -> np.ndarray:
    """Two rows of positions: each new advert, and every other of its model and year within TWIN_MILEAGE."""
    kind = pool.groupby(["model_key", "year"], sort=False).ngroup().to_numpy()
    mileage = pool["mileage"].to_numpy()
    place = kind * (mileage.max(initial=0) + 2 * TWIN_MILEAGE) + mileage
    order = np.argsort(place)
    first = np.searchsorted(place[order], place[new] - TWIN_MILEAGE, side="left")
    sizes = np.searchsorted(place[order], place[new] + TWIN_MILEAGE, side="right") - first
    sizes[sizes > CROWD] = 0
    steps = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    new_at, other_at = np.repeat(new, sizes), order[np.repeat(first, sizes) + steps]
    return np.array([new_at, other_at])[:, new_at != other_at]


def _compare(
    new: pd.DataFrame, other: pd.DataFrame, fields: tuple[str, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """How many of the fields agree, and whether any that both state differs."""
    gaps = np.abs(new[list(fields)].to_numpy(float) - other[list(fields)].to_numpy(float))
    return (gaps == 0).sum(axis=1), (gaps > 0).any(axis=1)


def _numbered(texts: pd.Series) -> np.ndarray:
    codes = pd.factorize(texts)[0]
    return np.where(codes < 0, np.nan, codes)
