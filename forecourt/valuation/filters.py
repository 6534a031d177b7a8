"""Which listings a buyer means: for deals, for a watch and for the API."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from forecourt.display.phrases import distance, money
from forecourt.errors import ForecourtError, refuse_unknown
from forecourt.listings.catalogue import Catalogue
from forecourt.listings.families import Name, makes_with_patterns, read_name
from forecourt.listings.names import name_key
from forecourt.listings.record import Unit
from forecourt.listings.vocabulary import read_word, split_make
from forecourt.sources.files.options import ImportOptions
from forecourt.sources.files.typed import read_figure
from forecourt.valuation.area import USUAL_REACH, Area

LONGEST_VALUE = 200
WORDS = ("fuel", "gearbox", "body", "seller")
BOUNDED = ("price", "year", "mileage")


@dataclass(frozen=True)
class CarFilter:
    """Conditions that a listing must all meet. One that does not state a filtered field is left out."""

    make: str | None = None
    model: str | None = None
    fuel: str | None = None
    gearbox: str | None = None
    body: str | None = None
    seller: str | None = None
    location: str | None = None
    min_price: int | None = None
    max_price: int | None = None
    min_year: int | None = None
    max_year: int | None = None
    min_mileage: int | None = None
    max_mileage: int | None = None
    near: str | None = None
    within: int | None = None
    # What `location` and `near` mean in a market today. `db.places.with_area` works it out.
    area: Area | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if self.within is not None and not self.near:
            raise ForecourtError("A distance needs a town: say which one the cars should be near.")
        for name in BOUNDED:
            least, most = self.bounds(name)
            if least is not None and most is not None and least > most:
                raise ForecourtError(f"The lowest {name} is above the highest: swap them.")

    @classmethod
    def read(cls, typed: Mapping[str, Any], currency: str, unit: Unit) -> "CarFilter":
        """Read a filter from text as a person types it, for a market of that currency and unit."""
        refuse_unknown(typed, FILTERS, "filter")
        given = {name: " ".join(str(text).split()) for name, text in typed.items() if text is not None}
        options = ImportOptions(currency, unit)
        read = {name: _read(name, text, options) for name, text in given.items() if text}
        if "make" in read or "model" in read:
            read |= _make_and_model(read.get("make"), read.get("model"))
        if "near" in read:
            # With the default distance and a capital letter filled in, one watch is not saved in two
            # spellings.
            read = {"within": USUAL_REACH} | read | {"near": read["near"][0].upper() + read["near"][1:]}
        return cls(**read)

    def in_words(self, currency: str, unit: Unit) -> str:
        """Describe the filter, as in "Toyota Corolla, hybrid, from 2018, up to €20,000"."""
        parts = [" ".join(filter(None, [self.make, self.model])) or "Any car"]
        parts += [word.replace("_", " ") for name in WORDS if (word := getattr(self, name))]
        parts += [f"in {self.location}"] if self.location else []
        parts += [f"within {distance(self.reach, unit)} of {self.near}"] if self.near else []
        for name in BOUNDED:
            for lead, bound in zip(("from", "up to"), self.bounds(name), strict=True):
                if bound is not None:
                    spelt = {"price": money(bound, currency), "mileage": distance(bound, unit)}
                    parts.append(f"{lead} {spelt.get(name, bound)}")
        return ", ".join(parts)

    @property
    def reach(self) -> int:
        return USUAL_REACH if self.within is None else self.within

    @property
    def names(self) -> list[Name]:
        """What the make and model may mean. Without a make, '320d' is a BMW and '3' may be a Mazda too."""
        if self.make or not self.model:
            return [read_name(self.make or "", self.model or "")]
        plain = read_name("", self.model)
        others = (read_name(make, self.model) for make in makes_with_patterns())
        return [plain, *(name for name in others if name_key(name.family) != name_key(plain.family))]

    @property
    def notes(self) -> list[str]:
        make, family, version, _ = self.names[0]
        of_name = [f"Read as {make} {family}, version {version}."] if make and version else []
        return of_name + (self.area.notes if self.area else [])

    def with_distances(self, cars: pd.DataFrame) -> pd.DataFrame:
        """Add a `distance` column, if the filter has a town to be near."""
        return cars.assign(distance=self.distances_to(cars["location"])) if self.near else cars

    def distances_to(self, locations: Iterable[str | None]) -> np.ndarray:
        known = self.area.distances if self.area else {}
        return np.array([known.get(location or "") for location in locations], float)

    def as_known(self, catalogue: Catalogue) -> "CarFilter":
        """Return the filter with the make and family by which the market knows that name, if they differ."""
        name, plain = catalogue.read(self.make or "", self.model or ""), self.names[0]
        make_matters = name.make != plain.make and (self.make or name.version or len(self.names) > 1)
        if not catalogue.knows(name) or (
            name_key(name.family) == name_key(plain.family) and not make_matters
        ):
            return self
        return replace(self, make=name.make or None, model=f"{name.family} {name.version}".strip())

    def bounds(self, name: str) -> tuple[int | None, int | None]:
        return getattr(self, f"min_{name}"), getattr(self, f"max_{name}")

    def stated(self) -> dict[str, Any]:
        return {name: value for name in FILTERS if (value := getattr(self, name)) is not None}


FILTERS = [each.name for each in fields(CarFilter) if each.name != "area"]


def _make_and_model(make: str | None, model: str | None) -> dict[str, str | None]:
    """Separate the make from the model, since either field may hold both. 'VW' becomes Volkswagen."""
    found, rest = split_make(make or model or "")
    if found and (rest or make):
        return {"make": found, "model": " ".join(filter(None, [rest, make and model])) or None}
    return {"make": make, "model": model}


def _read(name: str, text: str, options: ImportOptions) -> Any:
    label = name.replace("min_", "lowest ").replace("max_", "highest ")
    if len(text) > LONGEST_VALUE or not text.isprintable():
        raise ForecourtError(f"Give the {label} as plain text of up to {LONGEST_VALUE} characters.")
    if name.endswith(BOUNDED):
        return round(read_figure(name[len("min_") :], text, options, label))
    if name == "within":
        return round(read_figure("mileage", text, options, "distance"))
    if not name_key(text):
        raise ForecourtError(f"Give the {label} as a name, not {text!r}.")
    return (read_word(name, text) or text.lower()) if name in WORDS else text
