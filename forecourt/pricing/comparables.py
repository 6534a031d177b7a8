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

# An answer shows so many, and is checked against them.
COMPARABLES = 5
# They are chosen among so many, which are also enough to show how price falls with mileage.
NEIGHBOURS = 25
# More are compared in parts, which keeps the memory small.
CARS_AT_ONCE = 1_000

# In years, as in `likeness`. An advert that is on offer can be opened and bought. One that left long ago
# tells of another market, and one without a verdict or that repeats another is weak evidence.
NOT_ON_OFFER, YEAR_UNSEEN, WEAK_EVIDENCE = 1.0, 3.0, 4.0
# Groups are this far apart, and so never meet. Another model would be no evidence.
_OTHER_GROUP = 1e5


class Neighbours(NamedTuple):
    """A row for each car, and a column for each of its neighbours, nearest first. Any that lack are NaN."""

    # The stored `listing` numbers, which mean nothing where there is no price.
    listing: np.ndarray
    # In years. It is infinite for any that lack.
    distance: np.ndarray
    price: np.ndarray
    # What each would ask if it were the car, as a share of the car's fair price. NaN for one in doubt.
    price_to_value: np.ndarray
    # Whether both state a fuel, and the two are unlike.
    has_other_fuel: np.ndarray


class Pool:
    """The cars that others are compared with on one day: one advert for each car, and for each crowd."""

    def __init__(self, table: pd.DataFrame) -> None:
        """In the order of family and price, with the index of the listings that it was made of."""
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
        """Where the cars of one of `family_labels` lie in the table."""
        return slice(*self.columns["family"].searchsorted(np.array([family, family + 1], np.uint64)))

    def nearest(self, cars: Cars, unit: Unit, count: int = COMPARABLES, gone_too: bool = False) -> Neighbours:
        """So many for each car, up to NEIGHBOURS. The cars have their SLIPS. None is its own neighbour.

        With `gone_too`, an advert that has just left is as near as one on offer.
        """
        if not len(self.table) or not len(cars):
            nothing = np.full((len(cars), count), np.nan)
            return Neighbours(nothing, np.full_like(nothing, np.inf), nothing, nothing, nothing > 0)
        described, starts = describe(cars, unit), range(0, len(cars), CARS_AT_ONCE)
        parts = [
            self._nearest(take(described, slice(start, start + CARS_AT_ONCE)), count, gone_too)
            for start in starts
        ]
        return Neighbours(*map(np.concatenate, zip(*parts, strict=True)))

    def _nearest(self, own: Columns, count: int, gone_too: bool) -> Neighbours:
        places = self._places(own, handicap=np.full(len(own["car"]), gone_too * NOT_ON_OFFER / 2))
        distances, rows = self._by_family.nearest(own["family"], places)
        # A few 330s may all lie behind many 320s, so the cars of its own badge are sought apart.
        if (has_badge := own["badge"] != UNSTATED).any():
            distances[has_badge[:, None] & (self.columns["badge"][rows] == own["badge"][:, None])] = np.inf
            of_badge = self._by_badge.nearest(combine(own["family"], own["badge"]), places)
            distances, rows = np.hstack([distances, of_badge[0]]), np.hstack([rows, of_badge[1]])
        distances += self._unstated[rows] + label_distances(own, self.columns, rows)

        order = np.argsort(distances, axis=1, kind="stable")[:, :count]
        rows, distances = (np.take_along_axis(part, order, 1) for part in (rows, distances))
        price, price_to_value = (
            np.where(np.isinf(distances), np.nan, self.columns[name][rows])
            for name in ("price", "price_to_value")
        )
        other_fuel = np.abs(self.columns["fuel"][rows] - own["fuel"][:, None]) >= UNLIKE_FUELS
        return Neighbours(self.table.index.to_numpy()[rows], distances, price, price_to_value, other_fuel)

    def _places(self, described: Columns, handicap: np.ndarray) -> np.ndarray:
        """A car that does not state a fact is placed with the usual car of its family and year, or family."""
        places = np.stack([*(described[name] for name in PLACED_BY), handicap], axis=1, dtype="float32")
        kinds, usual = self._usual
        for labels in _peer_groups(described):
            rows, facts = np.nonzero(np.isnan(places[:, :-1]))
            places[rows, facts] = usual[look_up(kinds, labels[rows]), facts]
        return np.nan_to_num(places, copy=False)

    @cached_property
    def _usual(self) -> tuple[np.ndarray, np.ndarray]:
        """The sorted labels of `_peer_groups`, and a row for each of them and a last one for any other."""
        facts = self.table[list(PLACED_BY)]
        medians = pd.concat(
            facts.groupby(labels).median() for labels in _peer_groups(self.columns)
        ).sort_index()
        return medians.index.to_numpy(), np.vstack([medians, np.full(len(PLACED_BY), np.nan)])

    @cached_property
    def _unstated(self) -> np.ndarray:
        """An advert that is silent on a fact may only seem alike."""
        return UNSTATED_SHARE * self.table[list(PLACED_BY)].isna().sum(axis=1).to_numpy()

    @cached_property
    def _own_places(self) -> np.ndarray:
        in_doubt = np.isnan(self.columns["price_to_value"])
        # Too few to be a crowd, one dealer's identical cars at one price could still fill the comparables.
        is_repeat = self.table.duplicated(["family", "version", "year", "price"]).to_numpy()
        is_weak = in_doubt | (is_repeat & (self.columns["version"] != UNSTATED))
        return self._places(self.columns, self.columns["staleness"] + WEAK_EVIDENCE * is_weak)

    @cached_property
    def _by_family(self) -> "_Index":
        return _Index(self.columns["family"], self._own_places)

    @cached_property
    def _by_badge(self) -> "_Index":
        return _Index(combine(self.columns["family"], self.columns["badge"]), self._own_places)


class _Index:
    """Finds the nearest places within a group of cars."""

    def __init__(self, groups: np.ndarray, places: np.ndarray) -> None:
        self._rows = np.flatnonzero(groups != UNSTATED)
        self._groups = np.unique(groups[self._rows])
        self._tree = KDTree(self._points(groups[self._rows], places[self._rows]), leafsize=32)

    def nearest(self, groups: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The distances and rows of NEIGHBOURS for each. Where a group has too few, some are infinite."""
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
