"""A market's trained price model, and its stored form."""

import datetime as dt
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from forecourt.history.same_car import is_exact, twin_keys
from forecourt.listings.arrays import (
    UNSTATED,
    Cars,
    Columns,
    each,
    hashes,
    is_known,
    look_up,
    numbers,
    texts,
)
from forecourt.listings.catalogue import Catalogue
from forecourt.listings.record import PANELS, extra_columns
from forecourt.listings.units import distance_factor
from forecourt.listings.versions import lists_top_trim, read_version
from forecourt.pricing.calibration import Calibration
from forecourt.pricing.depreciation import FEWEST_OLDER_CARS, OLDER_YEARS, log_change
from forecourt.pricing.embedding import Embedding
from forecourt.pricing.evidence import Evidence
from forecourt.pricing.features import CATEGORIES, DAYS_PER_YEAR, UNUSUAL, FeatureReader, PriceFeatures
from forecourt.pricing.fold import Fold, Folds, mean_of
from forecourt.pricing.hedonic import Hedonic, Layout
from forecourt.pricing.naming import Families
from forecourt.pricing.slips import SLIPS, EngineSpans
from forecourt.pricing.storage import pack, unpack
from forecourt.pricing.terms import Term
from forecourt.pricing.trees import TreeInputs, Trees
from forecourt.pricing.uncertainty import Uncertainty

# Increase this, and add a migration, whenever the stored records or the meaning of a feature change.
FORMAT = 4
ESTIMATE_COLUMNS = (
    # The median log price on the training day, before calibration. Unknown without a year and a mileage.
    "log_price",
    # Its likely absolute error.
    "scale",
    # Training cars of the same model and about the same year; and of the same model.
    "comparables",
    "model_cars",
    # Three flags: the car is unlike any of its model; it names a dear version that no training car has; its
    # mileage is unlikely.
    "outside",
    "odd_version",
    "odd_mileage",
    # 1 for an engine figure that was taken for a slip.
    *SLIPS.values(),
    # The price filter under which the model's cars were collected, if any.
    "model_price_floor",
    "model_price_cap",
)
# The details whose effect a market may be unable to learn. `unlearnt` checks these and any extra columns.
DETAILS = (*CATEGORIES, "engine_cc", "power_hp", "battery_kwh", "equipment")
CHUNK_ROWS = 4_000


@dataclass(frozen=True)
class Lookup:
    """Values by hash."""

    keys: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, keys: np.ndarray, values: np.ndarray) -> "Lookup":
        distinct, first = np.unique(keys, return_index=True)
        return cls(distinct, values[first])

    def get(self, keys: np.ndarray, default: float | np.ndarray) -> np.ndarray:
        places = look_up(self.keys, keys)
        return np.where(places >= 0, self.values[places], default)


@dataclass(frozen=True)
class PriceModel:
    reader: FeatureReader
    terms: list[Term]
    inputs: TreeInputs
    folds: list[Fold]
    # For each fold, learnt from the other folds' errors.
    uncertainties: list[Uncertainty]
    # The fold that never saw an advert, by its key and by its content.
    fold_by_key: Lookup
    fold_by_content: Lookup
    price_floors: Lookup
    price_caps: Lookup
    # The typical change of a car's log price as it gets a year older.
    yearly_ageing: float
    # How far the market's cars go in a year, in its unit.
    yearly_distance: float
    cars: int
    # How each make's families are spelt, commonest first.
    names: dict[str, list[str]]
    calibration: Calibration
    # Out of fold, in percent.
    errors: dict[str, float]

    @property
    def trained_through(self) -> dt.date:
        return self.reader.reference_day

    @cached_property
    def catalogue(self) -> Catalogue:
        return Catalogue(self.names)

    @cached_property
    def _predictor(self) -> Folds:
        return Folds(Layout(self.terms), self.inputs, self.folds)

    def ageing(self, days: np.ndarray) -> np.ndarray:
        """What a car loses in that many days after training, in log price."""
        return self.yearly_ageing * days / DAYS_PER_YEAR

    def estimate(self, listings: pd.DataFrame) -> pd.DataFrame:
        """Return a frame of ESTIMATE_COLUMNS for stored listings."""
        return pd.DataFrame(self.estimates(listings, self.reader.read(listings)), listings.index)

    def estimates(self, cars: Cars, features: PriceFeatures, source: np.ndarray | None = None) -> Columns:
        """ESTIMATE_COLUMNS for each row of the features. They depend on neither the day nor the asking price.

        There is a row for each car, unless `source` gives the car that each row is a variant of.
        """
        source = np.arange(len(cars)) if source is None else source
        values = np.full((len(ESTIMATE_COLUMNS), len(features)), np.nan)
        for number, rows in _by_fold(features, self.held_out_by(cars)[source]):
            values[:, rows] = self._estimate(features[rows], number)
        return dict(zip(ESTIMATE_COLUMNS, values, strict=True))

    def value_kept(
        self, cars: Cars, features: PriceFeatures, years: np.ndarray, yearly_distance: float
    ) -> np.ndarray:
        """The share of its value that each car (a row) keeps after each number of years (a column).

        It is NaN where the market has too few of its model that are that much older.
        """
        whole_years = np.ceil(years).astype(int)
        kept = np.full((len(features), len(years)), np.nan)
        # The folds' curves differ little, so any one serves a car that none of them saw.
        for number, rows in _by_fold(features, np.maximum(self.held_out_by(cars), 0)):
            these, evidence = features[rows], self.folds[number].evidence
            change = self.log_changes(these, years, yearly_distance, number)
            older = np.array(
                [evidence.older_cars(these, gap) for gap in range(whole_years.max() + OLDER_YEARS)]
            )
            learnt_from = np.array([older[gap : gap + OLDER_YEARS].sum(axis=0) for gap in whole_years]).T
            kept[rows] = np.where(learnt_from >= FEWEST_OLDER_CARS, np.exp(change), np.nan)
        return kept

    def log_changes(
        self, cars: PriceFeatures, years: np.ndarray, yearly_distance: float, fold: int = 0
    ) -> np.ndarray:
        """Return each car's change in log price after each number of years.

        Unlike `value_kept`, this answers even if the market has no cars of the model that are so old.
        """
        km_a_year = yearly_distance * distance_factor(self.reader.unit, "km")
        return log_change(self._predictor.wear_curves(cars, fold), cars, years, km_a_year)

    def held_out_by(self, cars: Cars) -> np.ndarray:
        """Return the fold that was trained without each car and its twins, or -1 if no fold saw them.

        Twins are adverts with the same family, year and mileage. Many cars share a round mileage, so that
        counts only for a car that is, or may be, a stored one.
        """
        by_key = self._fold_by_key(cars)
        may_have_twin = is_exact(numbers(cars, "mileage")) | (hashes(cars, "car", str) != UNSTATED)
        twins = twin_keys(cars)
        return np.where(may_have_twin & (by_key < 0), self.fold_by_content.get(twins, -1), by_key)

    def has_seen(self, cars: pd.DataFrame) -> pd.Series:
        """Whether training saw the listing, its car, or an advert with the same exact mileage."""
        twin = (self.fold_by_content.get(twin_keys(cars), -1) >= 0) & is_exact(numbers(cars, "mileage"))
        return pd.Series(twin | (self._fold_by_key(cars) >= 0), cars.index)

    def unlearnt(self, cars: Cars, features: PriceFeatures, asked: Collection[str]) -> Columns:
        """For each detail among `asked`, the cars that state a value which the model knows no effect of."""
        names = [
            name for name in (*DETAILS, *extra_columns(cars), "title", "version", *PANELS) if name in asked
        ]
        if not names:
            return {}
        known = self._predictor.layout.known_facts(features)
        known["title"] = known["words"]
        known["equipment"] |= known["top_trim"] & lists_top_trim(cars)
        known |= {name: known[UNUSUAL + name] for name in self.reader.usual_answers}
        # Words that tell a fact, such as 'TDI', count as that fact.
        versions = zip(each(cars, "make", str, ""), each(cars, "version", str, ""), strict=True)
        says_no_more = np.array([not read_version(*version).words for version in versions], bool)
        known["trim"] = known["trim"] | known["words"] | known["badge"] | says_no_more
        known["version"] = known["trim"] | is_known(cars, "trim")
        known["condition"] = known["condition"] | (texts(cars, "condition") == "damaged")
        knows_panels = any(term.along == "panels_not_original" for term in self.terms)
        known |= dict.fromkeys(PANELS, np.full(len(cars), knows_panels))
        return {name: is_known(cars, name) & ~known[name] for name in names}

    def log_prices(self, cars: PriceFeatures, held_out_by: int) -> np.ndarray:
        """Return the log prices by one fold, or the mean of all folds if `held_out_by` is -1."""
        predictions = self._predictor.predict(cars, self._folds_for(held_out_by))
        return np.mean([prediction["log_price"] for prediction in predictions], axis=0)

    def to_bytes(self) -> bytes:
        return pack(self, FORMAT)

    @classmethod
    def from_bytes(cls, stored: bytes) -> "PriceModel":
        return unpack(stored, FORMAT, _RECORDS)

    def _fold_by_key(self, cars: Cars) -> np.ndarray:
        by_car = self.fold_by_key.get(hashes(cars, "car", str), -1)
        return self.fold_by_key.get(hashes(cars, "key", str), by_car)

    def _folds_for(self, held_out_by: int) -> range:
        return range(len(self.folds)) if held_out_by < 0 else range(held_out_by, held_out_by + 1)

    def _estimate(self, cars: PriceFeatures, held_out_by: int) -> np.ndarray:
        limits = {
            "model_price_floor": self.price_floors.get(cars.labels["model"], np.nan),
            "model_price_cap": self.price_caps.get(cars.labels["model"], np.nan),
        }
        by_fold = self._predictor.predict(cars, self._folds_for(held_out_by))
        mean = limits | mean_of(by_fold)
        # Any fold's uncertainty serves a car that none of them saw.
        mean["scale"] = self.uncertainties[max(held_out_by, 0)].scale(mean)
        return np.array([mean[name] for name in ESTIMATE_COLUMNS])


def _by_fold(features: PriceFeatures, held_out_by: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Yield a fold's number and a batch of its rows. Cars without a year or a mileage are left out."""
    describable = features.stated("age") & features.stated("mileage")
    for number in set(held_out_by[describable].tolist()):
        rows = np.flatnonzero(describable & (held_out_by == number))
        for start in range(0, len(rows), CHUNK_ROWS):
            yield number, rows[start : start + CHUNK_ROWS]


_RECORDS = (
    *(PriceModel, FeatureReader, Families, EngineSpans, TreeInputs, Embedding, Lookup, Calibration),
    *(Fold, Hedonic, Term, Evidence, Trees, Uncertainty),
)
