"""What a car's name tells the price model: its family, its version and their words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from forecourt.listings.arrays import (
    UNSTATED,
    Cars,
    combine,
    each,
    hashes,
    item_hash,
    look_up,
    numbers,
    objects,
    read_each,
)
from forecourt.listings.names import name_key
from forecourt.listings.versions import badge, sporting_words, version_words

# With fewer plug-in hybrids than this, a market calls them hybrids like any other.
MIN_PLUG_INS = 5
ENGINE = ("engine_cc", "power_hp")
# The mean of each over the car's family, which places a rare family among the others.
USUAL_ENGINE = tuple(f"usual_{name}" for name in ENGINE)

# In a title these are years, mileages and prices, and the last would give the answer away.
_AMOUNT = re.compile(r"\d{4}|\d[.,]\d{3}|^0\d\d$")


class Named(NamedTuple):
    """Parts of `PriceFeatures`."""

    labels: dict[str, np.ndarray]
    numbers: dict[str, np.ndarray]
    bags: dict[str, np.ndarray]


@dataclass(frozen=True)
class Families:
    """What a market's descriptions show of each model family."""

    labels: np.ndarray
    # A row for each, and a column for each of ENGINE.
    engines: np.ndarray
    knows_plug_ins: bool

    @classmethod
    def of(cls, cars: pd.DataFrame) -> "Families":
        engines = pd.DataFrame(log_sizes(cars, ENGINE)).groupby(family_labels(cars)).mean()
        engines = engines[engines.index != UNSTATED]
        knows_plug_ins = (cars["fuel"] == "plug_in_hybrid").sum() >= MIN_PLUG_INS
        return cls(engines.index.to_numpy(), engines.to_numpy(), bool(knows_plug_ins))

    def has(self, cars: Cars) -> np.ndarray:
        return look_up(self.labels, family_labels(cars)) >= 0

    def read(self, cars: Cars) -> Named:
        """The facts that rest on a resolved name."""
        labels = {
            "model": family_labels(cars),
            "trim": hashes(cars, "version"),
            "badge": hashes(cars, "version", badge),
            "sporting": read_each(sporting_words(cars), item_hash, 0).astype(np.uint64),
        }
        if not self.knows_plug_ins:
            labels["fuel"] = hashes(cars, "fuel", lambda fuel: name_key(fuel.removeprefix("plug_in_")))
        places = look_up(self.labels, labels["model"])
        # A car of an unknown family stands for it.
        usual = np.column_stack(list(log_sizes(cars, ENGINE).values()))
        usual[places >= 0] = self.engines[places[places >= 0]]
        figures = dict(zip(USUAL_ENGINE, usual.T, strict=True))
        return Named(labels, figures | log_sizes(cars, ["battery_kwh"]), {"words": _bag_of_words(cars)})


def family_labels(cars: Cars) -> np.ndarray:
    return combine(hashes(cars, "make"), hashes(cars, "family"))


def log_sizes(cars: Cars, names: Sequence[str]) -> dict[str, np.ndarray]:
    return {name: np.log(np.maximum(numbers(cars, name), 1)) for name in names}


def _bag_of_words(cars: Cars) -> np.ndarray:
    """The hashes of the words in each car's version and title."""
    texts = zip(*(each(cars, name, _word_hashes, ()) for name in ("version", "title")), strict=True)
    return objects([tuple(sorted({*version, *title})) for version, title in texts])


def _word_hashes(text: str) -> tuple[int, ...]:
    return tuple(item_hash(word) for word in version_words(text) if not _AMOUNT.search(word))
