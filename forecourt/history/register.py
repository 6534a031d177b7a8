"""The listings that a ledger holds: what is said of each car, and what is tracked of each advert."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from forecourt.dictionary import DAY, NUMBER, TEXT
from forecourt.history.record import HISTORY_COLUMNS, Status
from forecourt.listings.frames import arrays_of, chosen, rows_or_unknown
from forecourt.listings.names import model_keys
from forecourt.listings.record import DESCRIPTION, RESOLVED, extra_columns
from forecourt.listings.resolver import INFERABLE, resolved_arrays, stated_arrays

CAR_COLUMNS: dict[str, str] = {"site": TEXT, "id": TEXT, "model_key": TEXT, **DESCRIPTION, **RESOLVED}
TRACK_COLUMNS: dict[str, str] = {
    **{name: kind for name, kind in HISTORY_COLUMNS.items() if name != "site"},
    "price": NUMBER,
    # The last price that was believed.
    "known_price": NUMBER,
    # The fingerprint of its site and present id. It is the listing's own number, unless several listings
    # have had the id or this one has had several.
    "named": "int64",
    "absences": "int64",
    # Which of its scope's looks first missed it, or 0.
    "missed_at": "int64",
    # The listing that re-posts it, and the one beside which it was put up for the same car, or 0.
    "reposted_as": "int64",
    "copy_of": "int64",
}
_BLANKS = {"int64": 0, "bool": False, DAY: np.datetime64("NaT", "s"), NUMBER: np.nan, TEXT: None}


@dataclass(frozen=True)
class Archive:
    """The listings that a ledger was not opened on."""

    # As `Ledger.departed` gave them.
    departed: pd.DataFrame | None
    # The whole rows of those numbered or `named` as in the first index, but for those in the second.
    fetch: Callable[[pd.Index, pd.Index], pd.DataFrame]


class Register:
    """A listing's `row` is its place in `index`, which holds its number, and in each array of `track`."""

    def __init__(self, listings: pd.DataFrame | None, archive: Archive | None) -> None:
        if listings is None:
            types = CAR_COLUMNS | TRACK_COLUMNS
            listings = pd.DataFrame(columns=list(types), index=pd.Index([], dtype="int64")).astype(types)
        self.archive, self.index = archive, listings.index
        self._cars, self.track = _taken_apart(listings)

    @property
    def listings(self) -> pd.DataFrame:
        track = pd.DataFrame(self.track, index=self.index).astype(TRACK_COLUMNS)
        return pd.concat([self._cars.loc[self.index], track], axis=1)

    @property
    def is_open(self) -> np.ndarray:
        return (self.track["status"] != Status.GONE.value) & pd.isna(self.track["censored"])

    def unseen(self, sightings: pd.DataFrame) -> np.ndarray:
        """The rows of the open listings that are the `row` of none of these."""
        is_unseen = self.is_open
        is_unseen[sightings["row"][sightings["row"] >= 0]] = False
        return np.flatnonzero(is_unseen)

    def cars(self, rows: np.ndarray, columns: Sequence[str], **more: ArrayLike) -> pd.DataFrame:
        """What these state, and any `model_key`, indexed by their numbers. Inferred facts are no evidence."""
        numbers = self.index[rows]
        places = self._cars.index.get_indexer(numbers)
        names = [*columns, "inferred"] if set(columns) & set(INFERABLE) else columns
        stated = stated_arrays(rows_or_unknown(arrays_of(self._cars, names), places))
        return pd.DataFrame(stated | more, numbers, copy=False)

    def recall(self, numbers: pd.Index) -> np.ndarray:
        """Their rows, once any that are in the archive have been fetched. An unknown listing's is -1."""
        self.recall_named(numbers[self.index.get_indexer(numbers) < 0])
        return self.index.get_indexer(numbers)

    def recall_named(self, names: pd.Index) -> None:
        if not (self.archive and len(names)):
            return
        held = self.index[self.index.isin(names) | pd.Index(self.track["named"]).isin(names)]
        if len(found := self.archive.fetch(names, held)):
            cars, track = _taken_apart(found)
            self._cars = pd.concat([self._cars, cars])
            self._append(found.index, track)

    def add(self, numbers: pd.Index) -> np.ndarray:
        """The rows of these new listings, which are yet to be described."""
        blanks = {
            name: np.full(len(numbers), _BLANKS[kind], dtype=self.track[name].dtype)
            for name, kind in TRACK_COLUMNS.items()
        }
        self._append(numbers, blanks)
        return np.arange(len(self.index) - len(numbers), len(self.index))

    def blank(self, rows: np.ndarray, *names: str) -> None:
        for name in names:
            if name in self.track:
                self.track[name][rows] = _BLANKS[TRACK_COLUMNS[name]]
            else:
                self._cars[name] = self._cars[name].mask(self._cars.index.isin(self.index[rows]))

    def describe(self, rows: np.ndarray, descriptions: pd.DataFrame) -> None:
        """Take in a new description for each row. They are indexed by their digests."""
        if not len(rows):
            return
        self.track["digest"][rows] = descriptions.index
        numbers, cars = self.index[rows], arrays_of(descriptions)
        places, known = self._cars.index.get_indexer(numbers), arrays_of(self._cars)
        if (places >= 0).any():
            # A field that goes empty has not changed: the page or the scraper has. Flags do lapse.
            for name, earlier in stated_arrays(rows_or_unknown(known, places)).items():
                is_lost = ~earlier.isna() & (cars[name].isna() if name in cars else True)
                if name not in ("flags", "model_key") and is_lost.any():
                    cars[name] = chosen(is_lost, earlier, cars[name]) if name in cars else earlier
        # From the open listings alone, since a ledger may have been opened on no others.
        is_open = self._cars.index.isin(self.index[self.is_open])
        others = pd.DataFrame({name: known[name][is_open] for name in ("make", "family", "model")})
        described = pd.DataFrame(resolved_arrays(cars, len(rows), others), numbers)
        described["model_key"] = model_keys(described)
        self._cars = pd.concat([self._cars[~self._cars.index.isin(numbers)], described])

    def _append(self, numbers: pd.Index, track: Mapping[str, np.ndarray]) -> None:
        self.index = self.index.append(numbers)
        for name, values in track.items():
            self.track[name] = np.concatenate([self.track[name], values])


def _taken_apart(listings: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
    """What is said of the cars, and as arrays to be written to, what is tracked."""
    track = {
        name: listings[name].to_numpy(object, na_value=None, copy=True)
        if kind == TEXT
        else listings[name].to_numpy(kind, copy=True)
        for name, kind in TRACK_COLUMNS.items()
    }
    return listings[[*CAR_COLUMNS, *extra_columns(listings)]], track
