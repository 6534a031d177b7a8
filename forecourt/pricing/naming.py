"""What a car's name tells the price model: its family, its version and their words."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from forecourt.listings.arrays import (
    UNSTATED,
    Cars,
    combine,
    each,
    frequent,
    hashes,
    item_hash,
    look_up,
    numbers,
    objects,
    read_each,
    unpack,
)
from forecourt.listings.names import folded, name_key
from forecourt.listings.versions import are_top_trims, badge, car_words, read_version, sporting_words

# With fewer plug-in hybrids than this, a market calls them hybrids like any other.
MIN_PLUG_INS = 5
MIN_WORD_CARS = 2
# One site says 1,968 cc where another says 2.0 litres.
ENGINE_STEP = 100
ENGINE = ("engine_cc", "power_hp")
# The mean of each over the car's family, which places a rare family among the others.
USUAL_ENGINE = tuple(f"usual_{name}" for name in ENGINE)

_YES_AND_NO = np.array([item_hash("yes"), item_hash("no")], np.uint64)
# A lone letter is a name too, as in a Mokka X, unless it belongs to a figure, as in a 320 d.
_LETTERS = re.compile(r"\b[^\W\d_]{2,}\b|(?<!\d )\b[^\W\d_]\b")
_WORDED = ("version", "title")
# In a title these are years, mileages and prices, and the last would give the answer away.
_AMOUNT = re.compile(r"\d{4}|\d[.,]\d{3}|^0\d\d$")


class NameFeatures(NamedTuple):
    """The parts of `PriceFeatures` that come from a car's name."""

    labels: dict[str, np.ndarray]
    numbers: dict[str, np.ndarray]
    bags: dict[str, np.ndarray]


_Words = tuple[int, ...]


@dataclass(frozen=True)
class Families:
    """What a market's descriptions show of each model family."""

    labels: np.ndarray
    # A row for each, and a column for each of ENGINE.
    engines: np.ndarray
    knows_plug_ins: bool
    # The hashes of the words that several adverts use. Any other word is passed over.
    words: np.ndarray

    @classmethod
    def of(cls, cars: pd.DataFrame) -> "Families":
        engines = pd.DataFrame(engine_sizes(cars)).groupby(family_labels(cars)).mean()
        engines = engines[engines.index != UNSTATED]
        knows_plug_ins = (cars["fuel"] == "plug_in_hybrid").sum() >= MIN_PLUG_INS
        used = unpack(_joined(each(cars, name, _word_hashes, ()) for name in _WORDED))[1]
        words = frequent(used, MIN_WORD_CARS, len(used))
        return cls(engines.index.to_numpy(), engines.to_numpy(), bool(knows_plug_ins), words)

    def has(self, cars: Cars) -> np.ndarray:
        return look_up(self.labels, family_labels(cars)) >= 0

    def read(self, cars: Cars) -> NameFeatures:
        """The facts that rest on a resolved name."""
        versions, titles = (each(cars, name, self._known_words, ()) for name in _WORDED)
        makes, families = (each(cars, name, _word_hashes, ()) for name in ("make", "family"))
        trims = np.array([sum(words) % 2**64 for words in versions], np.uint64)
        labels = {
            "model": family_labels(cars),
            # The same words in any order are one trim.
            "trim": trims,
            "top_trim": np.select([are_top_trims(cars), trims != UNSTATED], _YES_AND_NO, UNSTATED),
            "fuel": hashes(cars, "fuel", self._fuel_key),
            "badge": hashes(cars, "version", badge),
            "sporting": read_each(sporting_words(cars), item_hash, 0).astype(np.uint64),
        }
        places = look_up(self.labels, labels["model"])
        # A car of an unknown family has no family mean, so its own engine is used.
        usual = np.column_stack(list(engine_sizes(cars).values()))
        usual[places >= 0] = self.engines[places[places >= 0]]
        figures = dict(zip(USUAL_ENGINE, usual.T, strict=True))
        figures["battery_kwh"] = _log(numbers(cars, "battery_kwh"))
        words = list(map(_own_words, versions, titles, makes, families))
        return NameFeatures(labels, figures, {"words": objects(words)})

    def _fuel_key(self, fuel: str) -> str:
        return name_key(fuel if self.knows_plug_ins else fuel.removeprefix("plug_in_"))

    def _known_words(self, text: str) -> tuple[int, ...]:
        """Return the hashes of the text's known words, or none if no word could name a trim.

        A plain '320d Touring' may be of any trim, so it is treated as if it stated none.
        """
        if self._word_set.isdisjoint(_trim_names(text)):
            return ()
        return tuple(self._word_set.intersection(_word_hashes(text)))

    @cached_property
    def _word_set(self) -> frozenset[int]:
        return frozenset(self.words.tolist())


def family_labels(cars: Cars) -> np.ndarray:
    return combine(hashes(cars, "make"), hashes(cars, "family"))


def engine_sizes(cars: Cars) -> dict[str, np.ndarray]:
    """The log of each of ENGINE."""
    rounded = np.floor(numbers(cars, "engine_cc") / ENGINE_STEP + 0.5) * ENGINE_STEP
    return {"engine_cc": _log(rounded), "power_hp": _log(numbers(cars, "power_hp"))}


def _log(figures: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(figures, 1))


@lru_cache(maxsize=65_536)
def _own_words(version: _Words, title: _Words, make: _Words, family: _Words) -> _Words:
    """Merge the version's and the title's words, less the make and family that a title repeats.

    Otherwise a car without a title would lose a part of its family's effect.
    """
    return tuple(sorted({*version, *set(title).difference(make, family)}))


def _joined(bags: Iterable[np.ndarray]) -> np.ndarray:
    """For each car, the words that are in any of its bags."""
    return objects([set().union(*of_car) for of_car in zip(*bags, strict=True)])


@lru_cache(maxsize=65_536)
def _word_hashes(text: str) -> tuple[int, ...]:
    return tuple(item_hash(word) for word in car_words(text) if not _AMOUNT.search(word))


@lru_cache(maxsize=65_536)
def _trim_names(text: str) -> tuple[int, ...]:
    """The hashes of the words that are neither part of a figure nor a fact, such as the fuel."""
    words = set(_LETTERS.findall(folded(text))).intersection(read_version("", text).words, car_words(text))
    return tuple(map(item_hash, words))
