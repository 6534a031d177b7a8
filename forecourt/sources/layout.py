"""What was worked out about a search's pages, kept as data so that every page of it is read alike."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

FIGURES = ("price", "mileage", "year")
WORDS = ("fuel", "gearbox", "body", "drive", "colour", "seller", "condition")
DETAILS = ("title", "make", "model", "trim", *WORDS, "engine_cc", "power_hp", "location")
# What a user may say that a column is.
CHOICES = (*FIGURES, *DETAILS, "ignore")
# The cars that were not taken for results go by this name among the columns, so that they can be included.
SET_ASIDE, INCLUDE = "set aside", "include"


def choices_for(column: str) -> tuple[str, ...]:
    return (INCLUDE, "ignore") if column == SET_ASIDE else CHOICES


@dataclass(frozen=True)
class Layout:
    # For each of price, mileage and year, the columns that gave it on adverts which left no doubt.
    columns: Mapping[str, list[str]] = field(default_factory=dict)
    # Columns that look like one of those, but that the list as a whole showed to be something else.
    misleading: list[str] = field(default_factory=list)
    # The currencies that the sign on most prices can mean, such as SEK, NOK and DKK for "kr".
    currencies: list[str] = field(default_factory=list)
    # The user's corrections: a column, and its field or "ignore".
    chosen: Mapping[str, str] = field(default_factory=dict)

    @property
    def includes_all(self) -> bool:
        return self.chosen.get(SET_ASIDE) == INCLUDE

    def to_record(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_record(cls, record: Mapping[str, Any] | None) -> Self:
        return cls(**record or {})
