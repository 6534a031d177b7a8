"""The listings that a ledger holds: as columns for work on the whole stock, and as records for the rules."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from forecourt.dictionary import DAY, TEXT
from forecourt.history.entry import TRACK_COLUMNS, Entry, ListedCar
from forecourt.history.growing import GrowingColumns
from forecourt.history.record import Status
from forecourt.history.same_car import detail_sketches
from forecourt.listings.arrays import (
    UNSTATED,
    Cars,
    Columns,
    columns_of,
    combine,
    dates,
    each,
    hashes,
    known_values,
    numbers,
    objects,
    stacked,
    take,
)
from forecourt.listings.car import Car, Facts
from forecourt.listings.features import Features
from forecourt.listings.record import DESCRIPTION, RESOLVED, extra_columns, typed_frame

CAR_COLUMNS: dict[str, str] = {"site": TEXT, "id": TEXT, "model_key": TEXT, **DESCRIPTION, **RESOLVED}
_ENTRY_COLUMNS = TRACK_COLUMNS | {"absences": "int64"}
_OF_NEW_LISTINGS = {"is_open": True, "described": -1, "make": "", "family": "", "model": "", "flags": ""}
_ARRAY_TYPES = {TEXT: "object", DAY: "datetime64[D]"}


@dataclass(frozen=True)
class Archive:
    """The listings that a ledger was not opened on."""

    # As `Ledger.departed` gave them.
    departed: pd.DataFrame
    # `fetch(names, held)` gives the rows of the listings that have such a number or id, less those `held`.
    fetch: Callable[[Collection[int], Collection[int]], pd.DataFrame]


class Register:
    """`register["price"]` is an array with a row for each listing, and `read` gives some rows as records.

    It has a column for each field of an `Entry`, and for the few facts of a car that `_summary` names.
    """

    def __init__(self, listings: pd.DataFrame | None, archive: Archive | None) -> None:
        if listings is None:
            types = CAR_COLUMNS | _ENTRY_COLUMNS
            listings = typed_frame({name: [] for name in types}, types, pd.Index([], dtype="int64"))
        self.archive = archive
        self._table = GrowingColumns(_columns_of(listings))
        self._rows = dict(zip(listings.index.tolist(), range(len(listings)), strict=True))
        # A stored description stays in its frame until a rule asks for it, and few are asked for.
        self._stored = _descriptions_of(listings)
        # The descriptions added since the register was opened. A row's `described` is its index in these, or
        # -1 if it still has its stored description.
        self._described = GrowingColumns({"id": objects([])})
        self._stated: dict[int, Facts] = {}

    def __getitem__(self, name: str) -> np.ndarray:
        return self._table.columns[name]

    def __contains__(self, number: int) -> bool:
        return number in self._rows

    @property
    def is_open(self) -> np.ndarray:
        """A copy, which the caller may change."""
        return self["is_open"].copy()

    def rows(self, numbers: Iterable[int]) -> np.ndarray:
        return np.array([self._rows[number] for number in numbers], int)

    def numbers(self, rows: np.ndarray) -> list[int]:
        """The numbers of the listings in these rows, which may be given as a mask."""
        return self["number"][rows].tolist()

    def read(self, numbers: Collection[int]) -> list[Entry]:
        if not numbers:
            return []
        self.recall([number for number in numbers if number not in self._rows])
        rows = self.rows(numbers)
        fields = (self[name][rows].tolist() for name in Entry._fields)
        return list(map(Entry._make, zip(*fields, strict=True)))

    def read_cars(self, numbers: Collection[int]) -> dict[int, ListedCar]:
        entries = self.read(numbers)
        return dict(zip(numbers, map(ListedCar, entries, self.stated(numbers)), strict=True))

    def stated(self, numbers: Collection[int]) -> list[Facts]:
        """Return the facts that each of these listings' adverts states."""
        if unread := [number for number in numbers if number not in self._stated]:
            descriptions = self._descriptions(self.rows(unread))
            self._stated.update(
                zip(unread, (Car.of_columns(row).stated for row in descriptions), strict=True)
            )
        return [self._stated[number] for number in numbers]

    def write(self, entries: Collection[Entry]) -> None:
        """Store the entries. One with a new number is added, and must be described before other rules run."""
        if not entries:
            return
        self.add(np.array([entry.number for entry in entries if entry.number not in self._rows], "int64"), {})
        rows = self.rows(entry.number for entry in entries)
        for name, values in zip(Entry._fields, zip(*entries, strict=True), strict=True):
            # Arrow converts dates many times faster than numpy does.
            is_date = self[name].dtype.kind == "M"
            self[name][rows] = pa.array(values, pa.date32()) if is_date else values
        self["is_open"][rows] = [entry.is_open for entry in entries]

    def add(self, numbers: np.ndarray, fields: Mapping[str, object]) -> np.ndarray:
        """Add new listings and return their rows. Fields that are not given get the defaults of `Entry`."""
        first = len(self._rows)
        if len(numbers):
            values = {**Entry._field_defaults, **_OF_NEW_LISTINGS, **fields, "number": numbers}
            self._append(
                {
                    name: np.full(len(numbers), values.get(name, 0), column.dtype)
                    for name, column in self._table.columns.items()
                }
            )
        return np.arange(first, len(self._rows))

    def describe(self, rows: np.ndarray, resolved: Columns) -> None:
        self._forget_stated(rows)
        self["described"][rows] = self._described.count + np.arange(len(rows))
        self._described.append(resolved)
        for name, values in _summary(Features.of_columns(resolved, len(rows))).items():
            self[name][rows] = values

    def recall(self, names: Collection[int]) -> bool:
        """Fetch the archive's listings that have these numbers or are `named` so. True if it had any."""
        if self.archive is None or not names:
            return False
        is_held = pd.Index(self["number"]).isin(names) | pd.Index(self["named"]).isin(names)
        found = self.archive.fetch(names, self.numbers(is_held))
        if found.empty:
            return False
        # A closed listing's absences are not stored, since it matters only whether it has any.
        found = found.assign(absences=found["absent_since"].notna().astype("int64"))
        self._stored = pd.concat([self._stored, _descriptions_of(found)])
        self._append(_columns_of(found))
        return True

    def forget_posted(self, rows: np.ndarray) -> None:
        self["posted"][rows] = None
        self._forget_stated(rows)

    def open_names(self) -> Counter[tuple[str, ...]]:
        """How many open listings have each make, family and model."""
        is_open = self.is_open
        return Counter(
            zip(*(self[name][is_open].tolist() for name in ("make", "family", "model")), strict=True)
        )

    def frame(self) -> pd.DataFrame:
        """CAR_COLUMNS, extras and the entries' fields, indexed by the listing's number."""
        index, places = pd.Index(self["number"]), self["described"]
        types = CAR_COLUMNS | dict.fromkeys(extra_columns(self._described.columns), TEXT)
        described = typed_frame(take(self._described.columns, places[places >= 0]), types, index[places >= 0])
        descriptions = pd.concat([self._stored, described])
        descriptions = descriptions[~descriptions.index.duplicated(keep="last")].reindex(index)
        descriptions["posted"] = self["posted"].astype(DAY)
        return pd.concat([descriptions, typed_frame(self._table.columns, _ENTRY_COLUMNS, index)], axis=1)

    def _descriptions(self, rows: np.ndarray) -> list[Facts]:
        places = self["described"][rows]
        is_stored = places < 0
        descriptions = take(self._described.columns, places[~is_stored])
        if is_stored.any():
            stored = columns_of(self._stored.loc[self["number"][rows[is_stored]]])
            descriptions = take(
                stacked(descriptions, stored), np.argsort(np.argsort(is_stored, kind="stable"))
            )
        return list(known_values(descriptions | {"posted": self["posted"][rows]}))

    def _forget_stated(self, rows: np.ndarray) -> None:
        for number in self.numbers(rows):
            self._stated.pop(number, None)

    def _append(self, columns: Columns) -> None:
        first = len(self._rows)
        self._rows.update((number, row) for row, number in enumerate(columns["number"].tolist(), first))
        self._table.append(columns)


def _descriptions_of(listings: pd.DataFrame) -> pd.DataFrame:
    return listings[[*CAR_COLUMNS, *extra_columns(listings)]]


def _columns_of(listings: pd.DataFrame) -> Columns:
    """Convert stored listings to the register's writable arrays."""
    tracked = {
        name: np.array(pa.array(listings[name], from_pandas=True), _ARRAY_TYPES.get(kind, kind))
        for name, kind in _ENTRY_COLUMNS.items()
    }
    places = {"number": listings.index.to_numpy(copy=True), "described": np.full(len(listings), -1)}
    tracked["is_open"] = (tracked["status"] != Status.GONE.value) & pd.isna(tracked["censored"])
    return places | tracked | _summary(listings)


def _summary(cars: Cars) -> Columns:
    """Extract the facts that the rules need as whole columns. Unknown text becomes the empty string."""
    summary = {name: each(cars, name, str, "") for name in ("make", "family", "model", "flags")}
    summary |= {name: numbers(cars, name) for name in ("year", "mileage", "engine_cc", "power_hp")}
    years = np.nan_to_num(summary["year"]).clip(0, 9_999).astype(np.uint64)
    # One label for each make, family and year, which is UNSTATED without a name or a year.
    models = hashes(cars, "model_key", lambda key: "" if key == "/" else key)
    kinds = np.where(models == UNSTATED, UNSTATED, combine(models, years))
    posted = dates(cars, "posted").astype("datetime64[D]")
    return summary | {"kind": kinds, "details": detail_sketches(cars), "posted": posted}
