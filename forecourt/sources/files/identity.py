"""Gives each row an id: the file's own if it is real, else the advert's address or a hash of the row."""

import hashlib
import re

import numpy as np
import pandas as pd

from forecourt.listings.arrays import map_distinct
from forecourt.listings.record import TEXT
from forecourt.sources.advert_ids import has_vin
from forecourt.sources.files.columns import Column
from forecourt.sources.files.headers import file_words, header_words

# Ids that recur are real if this share of their sightings shows the same car. Mileages do get corrected.
_SAME_CAR_SHARE = 0.8
# Rising numbers that fill this share of 1..n are row numbers with some rows deleted.
_DENSE_SHARE = 0.5


def _hash(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=10).hexdigest()


def _tidy(text: str) -> str | None:
    # A spreadsheet has rounded a long id away.
    if re.fullmatch(r"\d(?:[.,]\d+)?[eE]\+\d+", text):
        return None
    # arabam's pages put "Kopyalandı" (copied) in front of the number.
    text = re.sub(r"^Kopyaland.\s*|(?<=\d)\.0+$", "", text)
    return re.sub(r"\D", "", text) if re.fullmatch(r"\d{1,3}(?:[,\s]\d{3})+", text) else text


def stated_ids(column: Column) -> pd.Series:
    """The column's ids. A plate or VIN that the user names as the id is kept only as a hash."""
    ids = map_distinct(column.cells, _tidy)
    is_personal = "person" in str(file_words("never_extra").find(header_words(column.header.name)))
    return map_distinct(ids, _hash if is_personal else _without_vin)


def url_ids(urls: pd.Series) -> pd.Series:
    return map_distinct(urls, lambda url: _without_vin(url.partition("#")[0]))


def _without_vin(text: str) -> str:
    return _hash(text) if has_vin(text) else text


def why_not_ids(
    ids: pd.Series, cars: pd.DataFrame, files: np.ndarray, days: pd.Series, dated: bool
) -> str | None:
    """Why the values cannot be trusted to name one advert each, from day to day and from file to file."""
    rows = pd.DataFrame({"id": ids, "file": files, "day": days}).dropna(subset=["id"])
    if (
        len(rows) > 2
        and 2 * len(rows.drop_duplicates()) < len(rows)
        and _same_car_share(ids, cars) < _SAME_CAR_SHARE
    ):
        return "one value stands for many cars"
    if ids.dropna().duplicated().sum() > 1 and _same_car_share(ids, cars, ("make", "year")) < 0.5:
        return "the same values name other cars in other files or on other days"
    if len(rows) < 2 or not rows["id"].str.fullmatch(r"[0-9]{1,9}").all():
        return None
    numbers = rows["id"].astype("int64")
    if not any(
        _counts_rows(numbers, groups, dated) for groups in ([rows["file"]], [rows["file"], rows["day"]])
    ):
        return None
    return None if _same_car_share(ids, cars) >= _SAME_CAR_SHARE else "it only numbers the rows"


def _counts_rows(numbers: pd.Series, groups: list[pd.Series], dated: bool) -> bool:
    by_group = numbers.groupby(groups)
    sizes, first, last = by_group.size(), by_group.min(), by_group.max()
    rising = by_group.is_monotonic_increasing & (by_group.nunique() == sizes)
    unbroken = (first <= 1) & (last - first + 1 == sizes)
    # In a dated file, gaps are the cars that have gone.
    counted = rising & (unbroken if dated else unbroken | (sizes >= _DENSE_SHARE * last))
    return 2 * sizes[counted].sum() > len(numbers)


def _same_car_share(
    ids: pd.Series, cars: pd.DataFrame, facts: tuple[str, ...] = ("make", "model", "year", "mileage")
) -> float:
    """Among rows whose id has come before, the share that shows the same car as an earlier one."""
    again = ids.duplicated() & ids.notna()
    same = cars[list(facts)].assign(id=ids).duplicated()
    return float(same[again].mean()) if again.any() else 0.0


def content_ids(cars: pd.DataFrame) -> pd.Series:
    """The same id for rows that say the same, in any file and on any machine."""
    said = pd.Series("", index=cars.index, dtype=TEXT)
    for name in sorted(cars.columns[cars.notna().any()]):
        said = said + map_distinct(cars[name], lambda value, name=name: f"{name}={value}\n").fillna("")  # type: ignore[misc]
    return map_distinct(said, _hash)
