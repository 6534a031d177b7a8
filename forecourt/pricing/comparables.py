"""The market's adverts that are most like a given car, in the facts that set a price.

Likeness is a distance in years: another gearbox makes a car as different as three years do. The facts that
lie along a line give each car a place, and a tree finds the nearest places. Facts that are only the same or
different, such as the version, then put those in order.
"""

import datetime as dt
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from forecourt.history.record import in_stock
from forecourt.listings.arrays import UNSTATED, Cars, Columns, dates, each, hashes, look_up, numbers, take
from forecourt.listings.record import Unit
from forecourt.listings.units import distance_factor
from forecourt.listings.versions import are_top_trims, badge, sporting_words
from forecourt.pricing.crowds import CROWD_COLUMNS, is_surplus
from forecourt.pricing.features import DAYS_PER_YEAR
from forecourt.pricing.model import PriceModel
from forecourt.pricing.naming import ENGINE, engine_sizes, family_labels
from forecourt.pricing.slips import SLIPS

# An answer shows so many, and is checked against them.
COMPARABLES = 5
# They are chosen among so many, which are also enough to show how price falls with mileage.
NEIGHBOURS = 25
# More are compared in parts, which keeps the memory small.
CARS_AT_ONCE = 1_000

FUELS = {
    **{"hydrogen": -18, "electric": -12, "plug_in_hybrid": -8, "hybrid": -5, "mild_hybrid": -1},
    **{"petrol": 0, "lpg": 1, "cng": 2, "diesel_hybrid": 5, "diesel": 6},
}
GEARBOXES = {"manual": 0, "semi_automatic": 2, "automatic": 3}
# For each unit of log ratio, so a tenth more power is about one year.
LOG_RATIO = {"power_hp": 8.0, "engine_cc": 8.0, "mileage": 4.0}
# In kilometres. It is added to every mileage, or delivery mileages would seem far apart.
MILEAGE_OFFSET = 25_000
SPORTING, HEAVY_DAMAGE = 6.0, 5.0
# An advert that is on offer can be opened and bought. One that left long ago tells of another market.
NOT_ON_OFFER, YEAR_UNSEEN = 1.0, 3.0
OTHER_LABEL = {"badge": 2.5, "version": 0.7, "body": 1.0, "drive": 0.7}
OTHER_TRIM_LEVEL = 0.7
# The part of a difference that is charged where an advert does not say.
UNSTATED_SHARE = 0.4
_PLACED_BY = ("year", "fuel", "gearbox", *LOG_RATIO, "sporting", "heavy_damage")
# Families are this far apart, and so never meet. Another model would be no evidence.
_OTHER_FAMILY = 1e5


class Neighbours(NamedTuple):
    """A row for each car, and a column for each of its neighbours, nearest first. Any that lack are NaN."""

    # The stored `listing` numbers, which mean nothing where there is no price.
    listing: np.ndarray
    # In years. It is infinite for any that lack.
    distance: np.ndarray
    price: np.ndarray
    # What each would ask if it were the car, as a share of the car's fair price. NaN for one in doubt.
    price_to_value: np.ndarray


class Pool:
    """The cars that others are compared with on one day: one advert for each car, and for each crowd."""

    def __init__(self, table: pd.DataFrame) -> None:
        """In the order of family and price, with the index of the listings that it was made of."""
        self.table = table
        self.columns = {name: values.to_numpy() for name, values in table.items()}
        self._families = np.unique(self.columns["family"])

    @classmethod
    def of(cls, listings: pd.DataFrame, rated: Columns, model: PriceModel, today: dt.date) -> "Pool":
        """`rated` has the listings' estimates and verdicts, row for row."""
        price, offered = numbers(listings, "price"), in_stock(listings, today).to_numpy()
        days_unseen = (np.datetime64(today) - dates(listings, "last_seen")) / np.timedelta64(1, "D")
        # The car was younger when it last asked that price.
        fair_then = rated["fair_price"] * np.exp(-model.ageing(days_unseen))
        is_sure = pd.isna(rated["doubt"])
        slips = {name: rated[name] for name in SLIPS.values()}
        columns = _described(listings.assign(**slips), model.reader.unit) | {
            "price": price,
            "price_to_value": np.where(is_sure, price / fair_then, np.nan),
            "score": np.where(is_sure, rated["score"], np.nan),
            "on_offer": offered,
            "staleness": np.where(offered, 0, NOT_ON_OFFER + YEAR_UNSEEN * days_unseen / DAYS_PER_YEAR),
        }
        is_usable = listings["excluded"].isna() & (price > 0) & (columns["family"] != UNSTATED)
        table = pd.DataFrame(columns, listings.index)[is_usable & listings["year"].notna()]
        table = table.sort_values(["staleness", "price", "car"], kind="stable").drop_duplicates("car")
        table = table[~is_surplus(listings.loc[table.index, list(CROWD_COLUMNS)])]
        return cls(table.sort_values(["family", "price"], kind="stable"))

    def rows_of(self, family: int) -> slice:
        """Where the cars of one of `family_labels` lie in the table."""
        return slice(*self.columns["family"].searchsorted(np.array([family, family + 1], np.uint64)))

    def nearest(self, cars: Cars, unit: Unit, count: int = COMPARABLES) -> Neighbours:
        """So many for each car, up to NEIGHBOURS. The cars have their SLIPS. None is its own neighbour."""
        if not len(self.table) or not len(cars):
            nothing = np.full((len(cars), count), np.nan)
            return Neighbours(nothing, np.full_like(nothing, np.inf), nothing, nothing)
        described, starts = _described(cars, unit), range(0, len(cars), CARS_AT_ONCE)
        parts = [
            self._nearest(take(described, slice(start, start + CARS_AT_ONCE)), count) for start in starts
        ]
        return Neighbours(*map(np.concatenate, zip(*parts, strict=True)))

    def _nearest(self, own: Columns, count: int) -> Neighbours:
        places = self._places(own, staleness=np.zeros(len(own["car"])))
        distances, rows = self._tree.query(places, NEIGHBOURS, p=1, distance_upper_bound=_OTHER_FAMILY / 2)
        rows[np.isinf(distances)] = 0
        distances += self._unstated[rows]
        for name, cost in OTHER_LABEL.items():
            if (is_stated := own[name] != UNSTATED).any():
                theirs = self.columns[name][rows]
                differs = np.where(theirs == UNSTATED, UNSTATED_SHARE, theirs != own[name][:, None])
                distances += cost * differs * is_stated[:, None]
        distances += OTHER_TRIM_LEVEL * (self.columns["top_trim"][rows] != own["top_trim"][:, None])
        distances[self.columns["car"][rows] == own["car"][:, None]] = np.inf

        order = np.argsort(distances, axis=1, kind="stable")[:, :count]
        rows, distances = (np.take_along_axis(part, order, 1) for part in (rows, distances))
        price, price_to_value = (
            np.where(np.isinf(distances), np.nan, self.columns[name][rows])
            for name in ("price", "price_to_value")
        )
        return Neighbours(self.table.index.to_numpy()[rows], distances, price, price_to_value)

    def _places(self, described: Columns, staleness: np.ndarray) -> np.ndarray:
        """A car that does not state a fact is placed with the usual car of its family."""
        family = look_up(self._families, described["family"])
        places = np.column_stack([described[name] for name in _PLACED_BY])
        places = np.where(np.isnan(places), self._usual[family], places)
        return np.column_stack([_OTHER_FAMILY * family, places, staleness])

    @cached_property
    def _usual(self) -> np.ndarray:
        return self.table.groupby("family")[list(_PLACED_BY)].median().fillna(0).to_numpy()

    @cached_property
    def _unstated(self) -> np.ndarray:
        """An advert that is silent on a fact may only seem alike."""
        return UNSTATED_SHARE * self.table[list(_PLACED_BY)].isna().sum(axis=1).to_numpy()

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self._places(self.columns, self.columns["staleness"]))


def _described(cars: Cars, unit: Unit) -> Columns:
    """Each of _PLACED_BY in years, and the labels. An engine figure that is a slip counts as unknown."""
    sizes = engine_sizes(cars)
    logs = {name: np.where(numbers(cars, SLIPS[name]) > 0, np.nan, sizes[name]) for name in ENGINE}
    km = np.maximum(numbers(cars, "mileage"), 0) * distance_factor(unit, "km")
    logs["mileage"] = np.log(km + MILEAGE_OFFSET)
    return {
        "family": family_labels(cars),
        "car": hashes(cars, "car", str),
        "year": np.clip(numbers(cars, "year"), 0, 9999),
        "fuel": each(cars, "fuel", FUELS.get, None).astype(float),
        "gearbox": each(cars, "gearbox", GEARBOXES.get, None).astype(float),
        **{name: cost * logs[name] for name, cost in LOG_RATIO.items()},
        "sporting": SPORTING * (sporting_words(cars) != ""),
        "heavy_damage": HEAVY_DAMAGE * (numbers(cars, "heavy_damage") == 1),
        "badge": hashes(cars, "version", badge),
        **{name: hashes(cars, name) for name in ("version", "body", "drive")},
        "top_trim": are_top_trims(cars),
    }
