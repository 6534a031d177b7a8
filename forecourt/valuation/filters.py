"""Which listings a buyer means: for deals, for a watch and for the API."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

from forecourt.errors import ForecourtError
from forecourt.listings.names import name_key
from forecourt.listings.numbers import read_number
from forecourt.listings.vocabulary import read_make, read_word

LONGEST_VALUE = 200
WORDS = ("fuel", "gearbox", "body", "seller")
BOUNDED = ("price", "year", "mileage")


@dataclass(frozen=True)
class CarFilter:
    """A listing must meet all that is given, so one that does not state a filtered field is left out."""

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

    def __post_init__(self) -> None:
        for name in BOUNDED:
            least, most = self.bounds(name)
            if least is not None and most is not None and least > most:
                raise ForecourtError(f"The lowest {name} is above the highest: swap them.")

    @classmethod
    def read(cls, typed: Mapping[str, Any]) -> "CarFilter":
        """From text as a person types it. Other names in `typed` are passed over."""
        given = {field.name: " ".join(str(typed.get(field.name) or "").split()) for field in fields(cls)}
        return cls(**{name: _read(name, text) for name, text in given.items() if text})

    def bounds(self, name: str) -> tuple[int | None, int | None]:
        return getattr(self, f"min_{name}"), getattr(self, f"max_{name}")

    def stated(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}


def _read(name: str, text: str) -> Any:
    label = name.replace("min_", "lowest ").replace("max_", "highest ")
    if len(text) > LONGEST_VALUE or not text.isprintable():
        raise ForecourtError(f"Give the {label} as plain text of up to {LONGEST_VALUE} characters.")
    if name.endswith(BOUNDED):
        number = read_number(text)
        if number is None or not 0 <= number < math.inf:
            raise ForecourtError(f"Give the {label} as a positive number, not {text!r}.")
        return round(number)
    if not name_key(text):
        raise ForecourtError(f"Give the {label} as a name, not {text!r}.")
    if name in WORDS:
        return read_word(name, text) or text.lower()
    return (read_make(text) or text) if name == "make" else text
