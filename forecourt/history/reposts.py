"""Finding the advert that a new one repeats. A wrong link hides a car, so doubt means no link."""

import datetime as dt
from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecourt.history import same_car

REPOST_DAYS = 30
# A car may have been driven a little between its adverts.
MILEAGE_GAIN = 500
# Cars of a kind within this distance of each other may be twins from one fleet.
TWIN_MILEAGE = 2_000
# Among more such cars nobody can be told apart, and pairing them up would take quadratic time.
CROWD = 200
COLUMNS = sorted(["year", "mileage", *same_car.DETAILS])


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
    pool = pool[
        (pool["mileage"] >= same_car.LEAST_MILEAGE) & pool["year"].notna() & (pool["model_key"] != "/")
    ]
    pairs = _neighbours(pool, np.flatnonzero(pool["first_seen"] == pd.Timestamp(today)))
    paired, places = np.unique(pairs, return_inverse=True)
    pool = same_car.coded(pool.iloc[paired]).drop(columns="model_key")
    pool["car"] = pd.factorize(pool["car"])[0]
    new, other = (pool.iloc[rows].reset_index(names="label") for rows in places)
    alike = ~same_car.compare(new, other, same_car.FIXED_FIELDS)[1]
    new, other = new[alike], other[alike]

    gain = new["mileage"] - other["mileage"]
    unrounded = same_car.is_exact(new["mileage"].to_numpy()) & same_car.is_exact(other["mileage"].to_numpy())
    exact = (gain == 0) & unrounded
    agreements, differs = same_car.compare(new, other, same_car.TELLING_FIELDS)
    ratio = new["known_price"] / other["known_price"]
    # A fleet's cars often share a round reading and every detail. Then the price must be the same too.
    near = gain.between(0, MILEAGE_GAIN) & (agreements >= same_car.TELLING_AGREEMENTS) & ~differs
    near &= unrounded | (ratio == 1)

    # A second car that fits as well as the first means twins, and we cannot tell which one came back.
    exact_cars = other["car"].where(exact).groupby(new["label"]).transform("nunique")
    near_cars = other["car"].where(~differs).groupby(new["label"]).transform("nunique")
    fits = (exact & (exact_cars == 1)) | (near & (exact_cars == 0) & (near_cars == 1))
    linked = fits & other["has_left"] & (ratio.between(*same_car.PRICE_RANGE) | (ratio.isna() & exact))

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
