"""Finds cars that a scraper labelled with a search which returned other models too.

Each file is judged by itself, so the result does not depend on what is imported with it. The title's model
does not take the label's place: a file would then seem to cover a model that only such a search showed.
"""

from collections import Counter, defaultdict
from typing import NamedTuple

import pandas as pd

from forecourt.listings.names import name_key

# A model is a broken search's label when this share of its titles name one of the file's other models.
_MISLABELLED_SHARE = 0.15


class _Car(NamedTuple):
    row: int
    # Both as keys. The title is what follows the make.
    label: str
    title: str

    @property
    def agrees(self) -> bool:
        return self.title.startswith(self.label)


def mislabelled(rows: pd.DataFrame) -> list[int]:
    """The rows whose title contradicts a broken label. `rows` has `file`, `make`, `model` and `title`."""
    by_make = defaultdict(list)
    columns = (rows[name].tolist() for name in ("file", "make", "model", "title"))
    for row, file, make, label, title in zip(rows.index.tolist(), *columns, strict=True):
        by_make[file, name_key(make)].append(_Car(row, name_key(label), name_key(title)))
    return [row for cars in by_make.values() for row in _mislabelled(cars)]


def _mislabelled(cars: list[_Car]) -> list[int]:
    confirmed = {car.label for car in cars if car.agrees}
    lengths, doubted = set(map(len, confirmed)), [car for car in cars if car.title and not car.agrees]
    sizes = Counter(car.label for car in cars)
    strays = Counter(
        car.label for car in doubted if any(car.title[:length] in confirmed for length in lengths)
    )
    return [car.row for car in doubted if strays[car.label] >= _MISLABELLED_SHARE * sizes[car.label]]
