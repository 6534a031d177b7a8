"""One car, as a record."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from typing import Any

from forecourt.listings.catalogue import Catalogue
from forecourt.listings.families import read_name
from forecourt.listings.names import model_key, name_key
from forecourt.listings.record import DESCRIPTION, RESOLVED
from forecourt.listings.versions import FACTS, read_version

NAMING = ("make", "model", "trim", "title")
# The fields that a name may fill.
INFERABLE = [name for name in ("make", *FACTS) if name in DESCRIPTION]
# A car's facts, keyed by the dictionary's column names. A fact that is not known is left out.
Facts = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Car:
    """What was said of a car, and apart from that, what its name implies.

    A Golf with the trim '2.0 TDI' and no fuel has the inferred fuel 'diesel'. `car["fuel"]` gives a fact of
    either kind, or None.
    """

    stated: Facts
    # The family, the version, and details that were not stated. The make is the one fact that can be in both,
    # since a market may know a Dodge Ram as a RAM, or know no makes at all.
    inferred: Facts = field(default_factory=dict)

    # `__getitem__` never raises, so without this Python would iterate over a car for ever.
    __iter__ = None

    def __getitem__(self, name: str) -> Any:
        return self.inferred[name] if name in self.inferred else self.stated.get(name)

    get = __getitem__

    @classmethod
    def of_columns(cls, columns: Facts, but: Container[str] = ()) -> "Car":
        """The car in a stored row, which holds both kinds of fact and names the inferred ones."""
        stated = {name: value for name, value in columns.items() if name not in but} if but else dict(columns)
        worked_out = [*RESOLVED, *stated.pop("inferred", "").split(", ")]
        stated.pop("model_key", None)
        return cls(stated, {name: stated.pop(name) for name in worked_out if name in stated})

    @property
    def facts(self) -> dict[str, Any]:
        """The stated and the inferred facts together."""
        return {**self.stated, **self.inferred}

    @property
    def filled(self) -> list[str]:
        """The details that only its name gave."""
        return [name for name in INFERABLE if name in self.inferred and name not in self.stated]

    @property
    def model_key(self) -> str:
        return model_key(self["make"] or "", self["family"] or "")


class CarReader:
    """Turns stated facts into a `Car`, using one market's names. It reads each distinct name once."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._implied: dict[tuple[str, ...], Facts] = {}

    def read(self, stated: Facts) -> Car:
        name = tuple(stated.get(part, "") for part in (*NAMING, "fuel"))
        if name not in self._implied:
            self._implied[name] = _implied_facts(self._catalogue, *name)
        implied = self._implied[name]
        inferred = {fact: value for fact, value in implied.items() if fact not in stated}
        if name_key(stated.get("make", "")) != name_key(implied.get("make", "")):
            inferred["make"] = implied.get("make")
        return Car(stated, inferred)


def _implied_facts(catalogue: Catalogue, make: str, model: str, trim: str, title: str, fuel: str) -> Facts:
    """All that a name tells: the make, the family, the version and any details. Empty text is unknown.

    The model 'Golf 2.0 TDI' gives Volkswagen, Golf, the version '2.0 TDI', diesel and 2,000 cc.
    """
    name = catalogue.read(make, model, trim, title)
    details = read_version(name.make, name.version).facts
    if title and not (name.version and title.endswith(name.version)):
        # Only what follows the family, since a Wagon R is no estate.
        details = read_version(name.make, read_name(name.make, "", "", title).version).facts | details
    implied = {"make": name.make, "family": name.family, "version": name.version, **details}
    if fuel == "electric":
        # An electric car's '4.0' is no engine.
        implied.pop("engine_cc", None)
    return {fact: value for fact, value in implied.items() if value}
