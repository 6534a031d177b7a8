"""Finds the model of cars that a scraper labelled with a search which returned other models too.

Each file is judged by itself, so the result does not depend on what is imported with it.
"""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

import pandas as pd

from forecourt.listings.names import fold, name_key
from forecourt.listings.record import TEXT
from forecourt.listings.vocabulary import split_model

# A model is a broken search's label when this share of its titles name one of the file's other models.
_MISLABELLED_SHARE = 0.15
# "X3" or "118", which a scraper may have run into a trim that repeats it: "118118d". Not a year or "2.0".
_CODE = re.compile(r"(?!(?:19|20)\d\d\b)([A-Za-z]{0,2}\d{1,4}?)\1?(?!\d|[.,]\d)")


class _Car(NamedTuple):
    row: int
    label: str
    # What follows the make.
    title: str

    def agrees(self) -> bool:
        return name_key(self.title).startswith(name_key(self.label))


def models_by_title(rows: pd.DataFrame) -> pd.Series:
    """The model, or NaN, of each row with a broken label. `rows` has `file`, `make`, `model` and `title`."""
    by_make = defaultdict(list)
    columns = (rows[name].tolist() for name in ("file", "make", "model", "title"))
    for row, file, make, label, title in zip(rows.index.tolist(), *columns, strict=True):
        by_make[file, name_key(make)].append(_Car(row, label, title))
    return pd.Series(
        {row: model for cars in by_make.values() for row, model in _mended(cars).items()}, dtype=TEXT
    )


def _mended(cars: list[_Car]) -> dict[int, str | None]:
    confirmed = {
        name_key(car.label): car.label for car in sorted(cars, key=lambda car: car.label) if car.agrees()
    }
    lengths = {len(key) for key in confirmed}
    sizes = Counter(name_key(car.label) for car in cars)
    strays = Counter(
        name_key(car.label)
        for car in cars
        if not car.agrees() and any(name_key(car.title)[:length] in confirmed for length in lengths)
    )
    broken = {label for label, count in strays.items() if count >= _MISLABELLED_SHARE * sizes[label]}
    sound = {key: label for key, label in confirmed.items() if key not in broken}
    shapes = set(map(_shape, sound))
    return {
        car.row: model
        for car in cars
        if name_key(car.label) in broken
        and fold(car.title)
        and ((model := _named(car.title, sound, shapes)) or not car.agrees())
    }


def _named(title: str, sound: dict[str, str], shapes: set[str]) -> str | None:
    """A model that the file has under a sound label, or a code of the same shape: X3 beside X1."""
    if known := sound.get(name_key(split_model(title)[0])):
        return known
    code = _CODE.match(title)
    return sound.get(name_key(code[1]), code[1]) if code and _shape(name_key(code[1])) in shapes else None


def _shape(key: str) -> str:
    return re.sub(r"\d", "9", re.sub(r"\D", "a", key))
