"""What a column's name says: its field, unit and currency."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from forecourt.listings.currencies import currencies_in
from forecourt.listings.names import name_key, plain_words
from forecourt.listings.record import COLUMNS
from forecourt.listings.units import scale_of, units_in
from forecourt.listings.vocabulary import Vocabulary, load_vocabulary, spellings

# Longer text is a sentence, not a name.
_LONGEST_NAME = 100


@dataclass(frozen=True)
class Header:
    name: str
    field: str | None = None
    # The name's place in its field's list in headers.toml. Of two columns, the lower rank is preferred.
    rank: int = 0
    units: frozenset[str] = frozenset()
    # The currencies that a sign or code in the name can mean.
    currencies: tuple[str, ...] = ()


def _listed(table: str) -> Any:
    return load_vocabulary("headers", "forecourt.sources.files")[table]


@cache
def file_words(table: str) -> Vocabulary:
    return Vocabulary(_listed(table))


@cache
def field_names() -> tuple[str, ...]:
    """What a column can be read as: the listing's columns, and those from which they are worked out."""
    return tuple(dict.fromkeys([*COLUMNS, *_listed("fields")]))


@cache
def _fields() -> dict[str, tuple[str, int]]:
    fields = {name_key(field): (field, 0) for field in COLUMNS}
    for field, listed in _listed("fields").items():
        fields |= {name_key(name): (field, rank) for rank, name in enumerate(spellings(listed))}
    return fields


def header_words(name: str) -> str:
    """'yearOfRegistration' gives 'year of registration'."""
    return re.sub(r"\bk w", "kw", plain_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def names_a_person(name: str) -> bool:
    """Whether a column's name points to a person, as 'Seller', 'Phone' and 'Plate' do."""
    return "person" in (file_words("never_extra").find(header_words(name)) or "")


def names_a_price(name: str) -> bool:
    """Whether a column's name points to a price of any kind, as 'Valuation' and 'MSRP' do."""
    return "price" in (file_words("never_extra").find(header_words(name)) or "")


@cache
def _filler() -> set[str]:
    return {plain_words(word) for word in spellings(_listed("filler"))}


@lru_cache(maxsize=4096)
def read_header(name: str) -> Header:
    if len(name) > _LONGEST_NAME:
        return Header(name)
    # The letters of a sign such as US$ are no word of the name.
    words = header_words(re.sub(r"(?i)\b[a-z]{1,2}\$s?", " ", name)).split()
    meant = [word for word in words if word not in _filler()]
    bare = [word for word in meant if not units_in(word) and not currencies_in(word)]
    unscaled = [word for word in meant if scale_of(units_in(word)) == 1]
    # A second column of one name is often numbered: 'mileage2', 'Price.1'.
    twin = re.sub(r"(?<=\D)\d$", "", "".join(meant))
    keys = ("".join(words), "".join(meant), "".join(bare), "".join(unscaled), twin)
    field, rank = next((_fields()[key] for key in keys if key in _fields()), (None, 0))
    units = units_in(" ".join(words))
    # "km/l" is fuel economy.
    if field == "mileage" and units & {"litre", "economy"}:
        field = None
    return Header(name, field, rank, units, currencies_in(name) or currencies_in(" ".join(words)))
