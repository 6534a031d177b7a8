"""A market's trained price model, and its stored form."""

import datetime as dt
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from forecourt.history.same_car import is_exact, twin_keys
from forecourt.listings.arrays import UNSTATED, Columns, hashes, look_up, numbers
from forecourt.listings.catalogue import Catalogue
from forecourt.listings.frames import arrays_of, texts
from forecourt.listings.record import PANELS, extra_columns
from forecourt.listings.versions import read_version
from forecourt.pricing.calibration import Calibration
from forecourt.pricing.embedding import Embedding
from forecourt.pricing.evidence import Evidence
from forecourt.pricing.features import CATEGORIES, DAYS_PER_YEAR, FeatureReader, PriceFeatures
from forecourt.pricing.fold import Fold, Folds
from forecourt.pricing.hedonic import Hedonic, Layout
from forecourt.pricing.masking import OmissionBias
from forecourt.pricing.naming import Families
from forecourt.pricing.storage import pack, unpack
from forecourt.pricing.terms import Term
from forecourt.pricing.trees import TreeInputs, Trees
from forecourt.pricing.uncertainty import Uncertainty

# Raised, with a migration, whenever the stored records or the meaning of a feature change.
FORMAT = 4
ESTIMATE_COLUMNS = (
    # The median log price on the training day, before calibration. Unknown without a year and a mileage.
    "log_price",
    # Its likely absolute error.
    "scale",
    # Training cars of the same model and about the same year; and of the same model.
    "comparables",
    "model_cars",
    # 1 for a car unlike any of its model; for a dear version that none is; for an unlikely mileage.
    "outside",
    "odd_version",
    "odd_mileage",
    # The price filter under which the model's cars were collected, if any.
    "model_price_floor",
    "model_price_cap",
)
CHUNK_ROWS = 20_000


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
    cars: int
    # How each make's families are spelt, commonest first.
    names: dict[str, list[str]]
    calibration: Calibration
    # Out of fold, in percent.
    errors: dict[str, float]
    # None where the model uses no details.
    omission_bias: OmissionBias | None = None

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

    def estimate(self, cars: pd.DataFrame) -> pd.DataFrame:
        """ESTIMATE_COLUMNS for each car. They depend on neither the day nor the asking price."""
        features, held_out_by = self.reader.read(cars), self.held_out_by(cars)
        describable = features.stated("age") & features.stated("mileage")
        values = np.full((len(cars), len(ESTIMATE_COLUMNS)), np.nan)
        for number in np.unique(held_out_by[describable]):
            rows = np.flatnonzero(describable & (held_out_by == number))
            for chunk in np.array_split(rows, 1 + len(rows) // CHUNK_ROWS):
                values[chunk] = self._estimate(features[chunk], number)
        if self.omission_bias:
            values[:, ESTIMATE_COLUMNS.index("log_price")] += self.omission_bias.of(cars)
        return pd.DataFrame(values, cars.index, list(ESTIMATE_COLUMNS))

    def held_out_by(self, cars: pd.DataFrame) -> np.ndarray:
        """The one fold that saw neither the car nor its twins, or -1 where no fold saw them.

        A round mileage makes twins only of cars that have a `car`: stored ones, and those that may be.
        """
        by_key = self._fold_by_key(cars)
        may_have_twin = is_exact(numbers(cars, "mileage")) | (hashes(cars, "car", str) != UNSTATED)
        twins = twin_keys(cars)
        return np.where(may_have_twin & (by_key < 0), self.fold_by_content.get(twins, -1), by_key)

    def has_seen(self, cars: pd.DataFrame) -> pd.Series:
        """Whether training saw the listing, its car, or an advert with the same exact mileage."""
        twin = (self.held_out_by(cars) >= 0) & is_exact(numbers(cars, "mileage"))
        return pd.Series(twin | (self._fold_by_key(cars) >= 0), cars.index)

    def unlearnt(self, cars: pd.DataFrame, given: pd.DataFrame) -> Columns:
        """For each detail that was given, the cars that state a value which the model knows no effect of."""
        names = (*CATEGORIES, "engine_cc", "power_hp", "battery_kwh", "equipment", *extra_columns(cars))
        stated = {
            name: ~cells.isna()
            for name, cells in arrays_of(given, (*names, "title", "version", *PANELS)).items()
        }
        if not any(rows.any() for rows in stated.values()):
            return {}
        features = self.reader.read(cars)
        known = self._predictor.layout.known_facts(features)
        unknown = {name: ~known[name] for name in names}
        unknown["title"] = ~known["words"]
        # Words that tell a fact count as that fact.
        versions = zip(texts(cars["make"].array), texts(cars["version"].array), strict=True)
        says_more = np.array([bool(read_version(*version).words) for version in versions], bool)
        unknown["trim"] &= unknown["title"] & ~known["badge"] & says_more
        unknown["version"] = unknown["trim"] & cars["trim"].array.isna()
        unknown["condition"] &= cars["condition"].array != "damaged"
        unknown |= dict.fromkeys(
            PANELS, np.full(len(cars), all(t.along != "panels_not_original" for t in self.terms))
        )
        return {name: rows & unknown[name] & ~cars[name].array.isna() for name, rows in stated.items()}

    def log_prices(self, cars: PriceFeatures, held_out_by: int) -> np.ndarray:
        """`log_price` alone, by one fold or, given -1, by all."""
        predictions = self._predictor.predict(cars, self._folds_for(held_out_by))
        return np.mean([prediction["log_price"] for prediction in predictions], axis=0)

    def to_bytes(self) -> bytes:
        return pack(self, FORMAT)

    @classmethod
    def from_bytes(cls, stored: bytes) -> "PriceModel":
        return unpack(stored, FORMAT, _RECORDS)

    def _fold_by_key(self, cars: pd.DataFrame) -> np.ndarray:
        by_car = self.fold_by_key.get(hashes(cars, "car", str), -1)
        return self.fold_by_key.get(hashes(cars, "key", str), by_car)

    def _folds_for(self, held_out_by: int) -> range:
        return range(len(self.folds)) if held_out_by < 0 else range(held_out_by, held_out_by + 1)

    def _estimate(self, cars: PriceFeatures, held_out_by: int) -> np.ndarray:
        limits = {
            "model_price_floor": self.price_floors.get(cars.labels["model"], np.nan),
            "model_price_cap": self.price_caps.get(cars.labels["model"], np.nan),
        }
        numbers, estimates = self._folds_for(held_out_by), []
        for number, predictors in zip(numbers, self._predictor.predict(cars, numbers), strict=True):
            predictors |= limits | {"scale": self.uncertainties[number].scale(predictors)}
            estimates.append([predictors[name] for name in ESTIMATE_COLUMNS])
        return np.mean(estimates, axis=0).T


_RECORDS = (
    *(PriceModel, FeatureReader, Families, TreeInputs, Embedding, Lookup, Calibration),
    *(Fold, Hedonic, Term, Evidence, Trees, Uncertainty, OmissionBias),
)
