"""A market's trained price model, and its stored form."""

import datetime as dt
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from forecourt.errors import ForecourtError
from forecourt.pricing.calibration import Calibration
from forecourt.pricing.embedding import Embedding
from forecourt.pricing.evidence import Evidence
from forecourt.pricing.features import DAYS_PER_YEAR, FeatureReader, Features, digests, look_up, numbers
from forecourt.pricing.fold import Fold
from forecourt.pricing.hedonic import Hedonic
from forecourt.pricing.observations import ROUND_MILEAGE, content_keys
from forecourt.pricing.storage import pack, unpack
from forecourt.pricing.terms import Term
from forecourt.pricing.trees import TreeInputs, Trees
from forecourt.pricing.uncertainty import Uncertainty, description_clues

# Raised whenever the stored records, or the meaning of a feature, change.
FORMAT = 1
ESTIMATE_COLUMNS = (
    # The median log price on the training day, before calibration. Unknown without a year and a mileage.
    "log_price",
    # Its likely absolute error.
    "scale",
    # Training cars of the same model and about the same year; and of the same model.
    "comparables",
    "model_cars",
    # 1 for a car unlike any of its model; 1 for a mileage that is hard to believe.
    "outside",
    "odd_mileage",
    # The price filter under which the model's cars were collected, if any.
    "model_price_floor",
    "model_price_cap",
)
CHUNK_ROWS = 50_000


@dataclass(frozen=True)
class Lookup:
    """Values by digest."""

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
    method: Literal["model", "comparables"]
    reader: FeatureReader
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
    # How each make's models are spelt, commonest first.
    names: dict[str, list[str]]
    calibration: Calibration
    # Out of fold, in percent.
    errors: dict[str, float]

    @property
    def trained_through(self) -> dt.date:
        return self.reader.reference_day

    def ageing(self, days: np.ndarray) -> np.ndarray:
        """What a car loses in that many days after training, in log price."""
        return self.yearly_ageing * days / DAYS_PER_YEAR

    def estimate(self, cars: pd.DataFrame) -> pd.DataFrame:
        """ESTIMATE_COLUMNS for each car. They depend on neither the day nor the asking price.

        A stored listing, known by its `key` or `car`, is estimated by the fold that never saw it.
        """
        values = np.full((len(cars), len(ESTIMATE_COLUMNS)), np.nan)
        for start in range(0, len(cars), CHUNK_ROWS):
            chunk = cars if len(cars) <= CHUNK_ROWS else cars.iloc[start : start + CHUNK_ROWS]
            values[start : start + CHUNK_ROWS] = self._estimate(
                self.reader.read(chunk), self.held_out_by(chunk)
            )
        return pd.DataFrame(values, cars.index, _ESTIMATE_INDEX)

    def held_out_by(self, cars: pd.DataFrame) -> np.ndarray:
        """For each stored listing, the one fold that saw neither it nor its twins. Otherwise -1."""
        stored = (digests(cars, "key", str) | digests(cars, "car", str)) != 0
        by_key = self._fold_by_key(cars)
        return np.where(stored & (by_key < 0), self.fold_by_content.get(content_keys(cars), -1), by_key)

    def has_seen(self, cars: pd.DataFrame) -> pd.Series:
        """Whether training saw the listing, its car, or an advert with the same exact mileage."""
        twin = (self.held_out_by(cars) >= 0) & (numbers(cars, "mileage") % ROUND_MILEAGE != 0)
        return pd.Series(twin | (self._fold_by_key(cars) >= 0), cars.index)

    def log_prices(self, cars: Features, held_out_by: int) -> np.ndarray:
        """`log_price` alone, by one fold or, given -1, by all."""
        columns = self.inputs.columns(cars)
        folds = self.folds if held_out_by < 0 else [self.folds[held_out_by]]
        return np.mean([fold.log_price(cars, columns)[0] for fold in folds], axis=0)

    def to_bytes(self) -> bytes:
        return FORMAT.to_bytes(2) + pack(self)

    @classmethod
    def from_bytes(cls, stored: bytes) -> "PriceModel":
        if int.from_bytes(stored[:2]) != FORMAT:
            raise ForecourtError(
                "Another version of Forecourt stored this price model: run `forecourt retrain`."
            )
        return unpack(stored[2:], _RECORDS)

    def _fold_by_key(self, cars: pd.DataFrame) -> np.ndarray:
        by_car = self.fold_by_key.get(digests(cars, "car", str), -1)
        return self.fold_by_key.get(digests(cars, "key", str), by_car)

    def _estimate(self, cars: Features, held_out_by: np.ndarray) -> np.ndarray:
        describable = cars.stated("age") & cars.stated("mileage")
        columns, described = self.inputs.columns(cars), description_clues(cars)
        averaged = ESTIMATE_COLUMNS[:-2]
        totals, votes = np.zeros((len(cars), len(averaged))), np.zeros((len(cars), 1))
        for number, (fold, uncertainty) in enumerate(zip(self.folds, self.uncertainties, strict=True)):
            rows = describable & ((held_out_by == number) | (held_out_by < 0))
            if not rows.any():
                continue
            clues = fold.clues(cars[rows], take(columns, rows)) | take(described, rows)
            clues["scale"] = uncertainty.scale(clues)
            totals[rows] += np.column_stack([clues[name] for name in averaged])
            votes[rows] += 1
        limits = [limit.get(cars.labels["model"], np.nan) for limit in (self.price_floors, self.price_caps)]
        return np.column_stack([totals / np.where(votes > 0, votes, np.nan), *limits])


def take(columns: dict[str, np.ndarray], rows: np.ndarray) -> dict[str, np.ndarray]:
    return {name: values[rows] for name, values in columns.items()}


_ESTIMATE_INDEX = pd.Index(ESTIMATE_COLUMNS)
_RECORDS = (
    *(PriceModel, FeatureReader, TreeInputs, Embedding, Lookup, Calibration),
    *(Fold, Hedonic, Term, Evidence, Trees, Uncertainty),
)
