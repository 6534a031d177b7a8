"""Fills in the make, model and trim that a source runs together, or has only in a title.

Files, pages, pasted text and typed cars all come here. The words stay as they were written:
`families.py` says what they mean.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from forecourt.listings.families import split_model
from forecourt.listings.names import name_key
from forecourt.listings.titles import after_name, make_in, read_title, without_repeated_make
from forecourt.listings.vocabulary import read_make, split_make

ENGINE_SIZE = re.compile(r"(?<![\d.])\d[.,] ?\d(?!\d)")


class StatedName(NamedTuple):
    make: str | None
    model: str | None
    trim: str | None


def complete_name(
    make: str | None,
    model: str | None,
    trim: str | None = None,
    title: str | None = None,
    model_holds_trim: bool = False,
) -> StatedName:
    """Fill in the make, model and trim from each other and from the title.

    The title 'Used 2015 Ford Focus 1.6 Zetec' alone gives ('Ford', 'Focus', '1.6 Zetec'). What is given is
    kept. A model is split only if an engine size follows it, or if `model_holds_trim` is set.
    """
    model_holds_trim = model_holds_trim or not model
    make, model = _make_apart(make or "", model or "")
    if model and not trim:
        first, rest = split_model(make, model)
        if rest and not ENGINE_SIZE.match(first) and (model_holds_trim or ENGINE_SIZE.search(rest)):
            model, trim = first, rest
    if title and not (make and model and trim):
        titled = read_title(title, make)
        make = make or titled.make
        if model:
            trim = trim or _trim_after(model, titled.name)
        else:
            first, rest = split_model(make, titled.name)
            # A title with no make and no leading year is a model only if it says nothing else.
            if make or titled.is_led_by_year or not rest:
                model, trim = first, trim or rest
    return StatedName(make or None, model or None, trim or None)


@lru_cache(maxsize=16_384)
def _make_apart(make: str, model: str) -> tuple[str, str]:
    """Separate the make from the model, where either field may hold both."""
    if not (make and model):
        found = make_in(make or model)
        if found and found.after:
            return found.make, read_title(make or model).name
        return make, model
    # A scraper that cuts at the first space gives the make "Land" and the model "Rover Defender".
    joined, rest = (None, "") if read_make(make) and " " not in model else split_make(f"{make} {model}")
    if joined and 0 < len(rest) < len(model) and name_key(joined) == name_key(make + model[: -len(rest)]):
        return joined, rest
    return make, without_repeated_make(model, make)


def _trim_after(model: str, name: str) -> str | None:
    rest = after_name(name, model)
    if rest is None:
        return None
    # 'BMW 320d' names the engine with the model's digits.
    if model.isdigit() and re.match(r"[a-z]{1,2}\b", rest):
        return model + rest
    again = after_name(rest, model)
    return (again if again is not None and not again[:1].isalnum() else rest).strip(" -–,:|")
