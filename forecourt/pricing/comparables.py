"""The market's adverts that are most like a given car."""

import datetime as dt
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from forecourt.history.record import in_stock
from forecourt.listings.arrays import (
    UNSTATED,
    Cars,
    Columns,
    combine,
    dates,
    look_up,
    numbers,
    take,
)
from forecourt.listings.record import Unit
from forecourt.pricing.crowds import CROWD_COLUMNS, is_surplus
from forecourt.pricing.features import DAYS_PER_YEAR
from forecourt.pricing.likeness import PLACED_BY, UNLIKE_FUELS, UNSTATED_SHARE, describe, label_distances
from forecourt.pricing.model import PriceModel
from forecourt.pricing.rating import Doubt
from forecourt.pricing.slips import SLIPS

# An answer shows this many comparables, and its verdict is checked against them.
COMPARABLES = 5
# The comparables are chosen from this many nearest cars. That is also enough to plot price against mileage.
NEIGHBOURS = 25
# Larger batches are split, to keep memory use low.
CARS_AT_ONCE = 1_000

# Penalties on an advert's distance, in years (see `likeness`). An advert that is still on offer is preferred,
# since it can be opened and bought. Each year since it was last seen adds more, as the market has moved on.
# An advert that has no verdict, or that repeats another, is weak evidence.
NOT_ON_OFFER, YEAR_UNSEEN, WEAK_EVIDENCE = 1.0, 3.0, 4.0
# All families share one KD-tree. They are placed this far apart, so that a search never finds another's cars.
_OTHER_GROUP = 1e5


class Neighbours(NamedTuple):
    """Arrays with a row for each car and a column for each of its neighbours, nearest first.

    Where a car has too few neighbours, the remaining prices are NaN.
    """

    # The stored `listing` numbers. Ignore any whose `price` is NaN.
    listing: np.ndarray
    price: np.ndarray
    # What each would ask if it were the car, as a share of the car's fair price. NaN for one in doubt.
    price_to_value: np.ndarray
    # Whether both state a fuel, and the two are unlike.
    has_other_fuel: np.ndarray


class Pool:
    """The cars that others are compared with on one day: one advert for each car, and for each crowd."""

    def __init__(self, table: pd.DataFrame) -> None:
        """`table` must be sorted by family and price, and keep the index of its listings."""
        self.table = table
        self.columns = {name: values.to_numpy() for name, values in table.items()}

    @classmethod
    def of(cls, listings: pd.DataFrame, rated: Columns, model: PriceModel, today: dt.date) -> "Pool":
        """`rated` has the listings' estimates and verdicts, row for row."""
        price, offered = numbers(listings, "price"), in_stock(listings, today).to_numpy()
        days_unseen = (np.datetime64(today) - dates(listings, "last_seen")) / np.timedelta64(1, "D")
        # The car was younger when it last asked that price.
        fair_then = rated["fair_price"] * np.exp(-model.ageing(days_unseen))
        is_sure = pd.isna(rated["doubt"])
        slips = {name: rated[name] for name in SLIPS.values()}
        columns = describe(listings.assign(**slips), model.reader.unit) | {
            "price": price,
            "price_to_value": np.where(is_sure, price / fair_then, np.nan),
            "score": np.where(is_sure, rated["score"], np.nan),
            "on_offer": offered,
            "staleness": np.where(offered, 0, NOT_ON_OFFER + YEAR_UNSEEN * days_unseen / DAYS_PER_YEAR),
        }
        is_usable = listings["excluded"].isna() & (price > 0) & (columns["family"] != UNSTATED)
        is_usable &= rated["doubt"] != Doubt.ODD_PRICE
        table = pd.DataFrame(columns, listings.index)[is_usable & listings["year"].notna()]
        table = table.sort_values(["staleness", "price", "car"], kind="stable").drop_duplicates("car")
        table = table[~is_surplus(listings.loc[table.index, list(CROWD_COLUMNS)])]
        # A national market's pool is large, and every process that answers holds it.
        table = table.astype(
            dict.fromkeys([*(name for name in PLACED_BY if name != "year"), "staleness"], "float32")
        )
        return cls(table.sort_values(["family", "price"], kind="stable"))

    def rows_of(self, family: int) -> slice:
        """Return the table's rows for one family, given its label from `family_labels`."""
        return slice(*self.columns["family"].searchsorted(np.array([family, family + 1], np.uint64)))

    def nearest(self, cars: Cars, unit: Unit, count: int = COMPARABLES, gone_too: bool = False) -> Neighbours:
        """Find the `count` nearest adverts for each car, leaving out the car's own.

        `count` is at most NEIGHBOURS, and the cars must have the SLIPS columns. With `gone_too`, an advert
        that has just left counts as no further away than one on offer.
        """
        if not len(self.table) or not len(cars):
            nothing = np.full((len(cars), count), np.nan)
            return Neighbours(nothing, nothing, nothing, nothing > 0)
        described, starts = describe(cars, unit), range(0, len(cars), CARS_AT_ONCE)
        parts = [
            self._nearest(take(described, slice(start, start + CARS_AT_ONCE)), count, gone_too)
            for start in starts
        ]
        return Neighbours(*map(np.concatenate, zip(*parts, strict=True)))

    def _nearest(self, own: Columns, count: int, gone_too: bool) -> Neighbours:
        # Halfway between "on offer" and "just left", a car is equally near to both.
        handicap = NOT_ON_OFFER / 2 if gone_too else 0.0
        places = self._coordinates(own, handicap=np.full(len(own["car"]), handicap))
        distances, rows = self._by_family.nearest(own["family"], places)
        # A few 330s may all lie behind many 320s, so the cars of its own badge are sought apart.
        if (has_badge := own["badge"] != UNSTATED).any():
            distances[has_badge[:, None] & (self.columns["badge"][rows] == own["badge"][:, None])] = np.inf
            of_badge = self._by_badge.nearest(combine(own["family"], own["badge"]), places)
            distances, rows = np.hstack([distances, of_badge[0]]), np.hstack([rows, of_badge[1]])
        distances += self._unstated_penalty[rows] + label_distances(own, self.columns, rows)

        order = np.argsort(distances, axis=1, kind="stable")[:, :count]
        rows, distances = (np.take_along_axis(part, order, 1) for part in (rows, distances))
        price, price_to_value = (
            np.where(np.isinf(distances), np.nan, self.columns[name][rows])
            for name in ("price", "price_to_value")
        )
        other_fuel = np.abs(self.columns["fuel"][rows] - own["fuel"][:, None]) >= UNLIKE_FUELS
        return Neighbours(self.table.index.to_numpy()[rows], price, price_to_value, other_fuel)

    def _coordinates(self, described: Columns, handicap: np.ndarray) -> np.ndarray:
        """Return the cars' coordinates: one for each of PLACED_BY, and then the handicap.

        An unstated fact takes the median of the car's family and year, or failing that of its family.
        """
        places = np.stack([*(described[name] for name in PLACED_BY), handicap], axis=1, dtype="float32")
        kinds, usual = self._peer_medians
        for labels in _peer_groups(described):
            rows, facts = np.nonzero(np.isnan(places[:, :-1]))
            places[rows, facts] = usual[look_up(kinds, labels[rows]), facts]
        return np.nan_to_num(places, copy=False)

    @cached_property
    def _peer_medians(self) -> tuple[np.ndarray, np.ndarray]:
        """The sorted labels of the peer groups, and each group's median facts.

        A last row of NaN serves unknown groups.
        """
        facts = self.table[list(PLACED_BY)]
        medians = pd.concat(
            facts.groupby(labels).median() for labels in _peer_groups(self.columns)
        ).sort_index()
        return medians.index.to_numpy(), np.vstack([medians, np.full(len(PLACED_BY), np.nan)])

    @cached_property
    def _unstated_penalty(self) -> np.ndarray:
        """Each advert's penalty for the facts that it leaves out, since it may only seem alike."""
        return UNSTATED_SHARE * self.table[list(PLACED_BY)].isna().sum(axis=1).to_numpy()

    @cached_property
    def _pool_coordinates(self) -> np.ndarray:
        in_doubt = np.isnan(self.columns["price_to_value"])
        # Too few to be a crowd, one dealer's identical cars at one price could still fill the comparables.
        is_repeat = self.table.duplicated(["family", "version", "year", "price"]).to_numpy()
        is_weak = in_doubt | (is_repeat & (self.columns["version"] != UNSTATED))
        return self._coordinates(self.columns, self.columns["staleness"] + WEAK_EVIDENCE * is_weak)

    @cached_property
    def _by_family(self) -> "_Index":
        return _Index(self.columns["family"], self._pool_coordinates)

    @cached_property
    def _by_badge(self) -> "_Index":
        return _Index(combine(self.columns["family"], self.columns["badge"]), self._pool_coordinates)


class _Index:
    """Finds the nearest places within a group of cars."""

    def __init__(self, groups: np.ndarray, places: np.ndarray) -> None:
        self._rows = np.flatnonzero(groups != UNSTATED)
        self._groups = np.unique(groups[self._rows])
        self._tree = KDTree(self._points(groups[self._rows], places[self._rows]), leafsize=32)

    def nearest(self, groups: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the distances and rows of each point's NEIGHBOURS. Missing ones are infinitely far."""
        distances, found = self._tree.query(
            self._points(groups, places), NEIGHBOURS, p=1, distance_upper_bound=_OTHER_GROUP / 2
        )
        is_found, rows = np.isfinite(distances), np.zeros(found.shape, int)
        rows[is_found] = self._rows[found[is_found]]
        return distances, rows

    def _points(self, groups: np.ndarray, places: np.ndarray) -> np.ndarray:
        return np.column_stack([_OTHER_GROUP * look_up(self._groups, groups), places])


def _peer_groups(described: Columns) -> tuple[np.ndarray, np.ndarray]:
    return combine(described["family"], described["year"].view(np.uint64)), described["family"]
