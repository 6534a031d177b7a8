"""A listing as a source reads it, and the columns of a frame of listings."""

import datetime as dt
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from operator import attrgetter
from typing import Any, Literal

import pandas as pd

from forecourt.dictionary import TEXT, table_named

Unit = Literal["km", "mi"]

# What an advert says about its car. Unknown is NaN or NaT, never 0 or "".
DESCRIPTION = table_named("description").types
COLUMNS = table_named("advert").types | DESCRIPTION
# Derived from a description by `resolver.resolve`. `inferred` names the fields that it filled.
RESOLVED = table_named("resolved").types
PANELS = tuple(name for name in DESCRIPTION if name.startswith("panel_"))
PANEL_STATES = ("original", "local_paint", "painted", "changed")

# Other facts about the car travel as text columns with this prefix; numbers in them are written "55.4".
EXTRA = "extra_"
# Joins `equipment` and `flags`.
SEPARATOR = "|"
_UNKNOWN: tuple[object, ...] = (None, (), {})
# When two listings are merged, a currency or unit comes from the one that gave the price or mileage.
_PAIRS = {"currency": "price", "unit": "mileage"}


class Flag(StrEnum):
    """What is kept of an advert's free text and small print."""

    TEST = "test"
    WANTED = "wanted"
    INSTALMENT = "instalment"
    WITHOUT_VAT = "without_vat"
    SOLD = "sold"
    DAMAGED = "damaged"
    FOR_PARTS = "for_parts"
    FOREIGN_PLATE = "foreign_plate"
    OTHER_CURRENCY = "other_currency"
    MODIFIED = "modified"
    # This one comes from the advert's status: its own address no longer shows it, or a file calls it removed.
    TAKEN_DOWN = "taken_down"


# A row with one of these says that its advert has left the market.
ENDING_FLAGS = (Flag.SOLD, Flag.TAKEN_DOWN)


@dataclass(frozen=True, slots=True)
class Listing:
    """One advert, with numbers read and words still in the site's own language."""

    id: str
    url: str | None = None
    title: str | None = None
    price: float | None = None
    currency: str | None = None
    make: str | None = None
    model: str | None = None
    trim: str | None = None
    year: int | None = None
    month: int | None = None
    mileage: float | None = None
    unit: Unit | None = None
    fuel: str | None = None
    gearbox: str | None = None
    body: str | None = None
    drive: str | None = None
    engine_cc: float | None = None
    engine_cc_low: float | None = None
    engine_cc_high: float | None = None
    power_hp: float | None = None
    power_hp_low: float | None = None
    power_hp_high: float | None = None
    colour: str | None = None
    condition: str | None = None
    seller: str | None = None
    location: str | None = None
    posted: dt.date | None = None
    equipment: tuple[str, ...] = ()
    heavy_damage: bool | None = None
    panels: Mapping[str, str] = field(default_factory=dict)
    flags: tuple[Flag, ...] = ()
    extras: Mapping[str, str] = field(default_factory=dict)


def extra_columns(names: Iterable[str]) -> list[str]:
    """The names that start with `extra_`, sorted."""
    return sorted(name for name in names if name.startswith(EXTRA))


def with_all_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with every listing column and its extras, each of its type. Other columns follow them."""
    types = COLUMNS | dict.fromkeys(extra_columns(frame), TEXT)
    others = {name: frame[name].dtype for name in frame if name not in types}
    return typed_frame({name: frame[name].array for name in frame}, types | others, frame.index)


def listing_frame(columns: Mapping[str, Any], index: pd.Index) -> pd.DataFrame:
    """A frame with every listing column, and the extras among those given."""
    return typed_frame(columns, COLUMNS | dict.fromkeys(extra_columns(columns), TEXT), index)


def typed_frame(columns: Mapping[str, Any], types: Mapping[str, Any], index: pd.Index) -> pd.DataFrame:
    """A frame with a column for each of the types. One that is not given is unknown."""
    absent = {kind for name, kind in types.items() if name not in columns}
    unknown = {kind: pd.array([None], dtype=kind).repeat(len(index)) for kind in absent}
    arrays = {
        name: pd.array(columns[name], dtype=kind) if name in columns else unknown[kind].copy()
        for name, kind in types.items()
    }
    return pd.DataFrame(arrays, index, copy=False)


def to_frame(listings: Iterable[Listing]) -> pd.DataFrame:
    """The listing columns, and `unit` for each mileage. `normalise` comes next."""
    rows = list(listings)
    columns = {name: list(map(attrgetter(name), rows)) for name in Listing.__slots__}
    columns["equipment"] = [SEPARATOR.join(items) or None for items in columns["equipment"]]
    columns["flags"] = [SEPARATOR.join(sorted(set(flags))) or None for flags in columns["flags"]]
    for group, prefix in (("panels", ""), ("extras", EXTRA)):
        stated = columns.pop(group)
        columns |= {prefix + name: [row.get(name) for row in stated] for name in set().union(*stated)}
    known = {
        name: values for name, values in columns.items() if name == "unit" or values.count(None) < len(rows)
    }
    return with_all_columns(pd.DataFrame(known))


def has_flag(listings: pd.DataFrame, flag: Flag) -> pd.Series:
    return listings["flags"].str.contains(flag.value, regex=False, na=False)


def filled(first: Listing, second: Listing) -> Listing:
    """`first`, with what it leaves unknown taken from `second`, and the flags and extras of both."""
    gaps: dict[str, Any] = {
        name: getattr(second, name)
        for name in Listing.__slots__
        if getattr(first, _PAIRS.get(name, name)) in _UNKNOWN
    }
    joined: dict[str, Any] = {
        "flags": tuple(sorted({*first.flags, *second.flags})),
        "extras": {**second.extras, **first.extras},
    }
    return replace(first, **gaps | joined)
