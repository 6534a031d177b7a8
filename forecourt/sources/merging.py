"""Two descriptions of one car, made one."""

from dataclasses import fields, replace
from typing import Any

from forecourt.listings.record import Listing

_UNKNOWN: tuple[object, ...] = (None, (), {})
# A number and its unit come from the same description.
_PAIRS = {"currency": "price", "unit": "mileage"}
_NAMES = [field.name for field in fields(Listing)]


def filled(first: Listing, second: Listing) -> Listing:
    """`first`, with what it leaves unknown taken from `second`, and the flags and extras of both."""
    gaps: dict[str, Any] = {
        name: getattr(second, name) for name in _NAMES if getattr(first, _PAIRS.get(name, name)) in _UNKNOWN
    }
    joined: dict[str, Any] = {
        "flags": tuple(sorted({*first.flags, *second.flags})),
        "extras": {**second.extras, **first.extras},
    }
    return replace(first, **gaps | joined)
