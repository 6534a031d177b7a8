"""Works out make, model and trim where a file runs them together or has them only in a title."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from forecourt.listings.arrays import Columns, each, is_known, numbers
from forecourt.listings.features import Features
from forecourt.listings.names import name_key
from forecourt.listings.units import without_measures
from forecourt.listings.vocabulary import find_make, read_make, split_make, split_model

_NOT_TRIM = re.compile(r"(?i)^(?:19|20)\d\d\b(?! ?cc)|\bfor sale\b.*")
ENGINE_SIZE = re.compile(r"(?<![\d.])\d[.,] ?\d(?!\d)")
# A model column holds trims too when most of it, and this many different names, run on past the model.
_LEAST_RUN_ON_NAMES = 10
# A model is a broken search's label when this share of its titles name one of the file's other models.
_MISLABELLED_SHARE = 0.15
# Not part of a code, a longer number or a sum. Peugeot's 2008 is a model.
_YEAR = re.compile(r"(?<![A-Za-z\d_€£$])(?<!\d[.,])(?:19[5-9]|20[0-4])\d(?![A-Za-z\d_]|[.,]\d{3})")
_MODEL_NUMBER = re.compile(r"(?i)peugeot\W+2008")
_LEADING_YEAR = re.compile(rf"^{_YEAR.pattern}(?! ?cc\b) +(?:\(\d\d\) +)?(?=\w)")
# Two-litre engines are called 2000, and measure a little less.
_TWO_LITRES = 2000
_NAMED_ENGINE = re.compile(
    r"(?i)\b2000(?= ?(?:[a-z]{1,3}di?|[tcd]ci|jtd\w*|[tf]si|turbo|benzina|16v|[di]|ie)\b)"
)

_Names = tuple[str | None, str | None, str | None]


def complete_names(cars: Features, files: np.ndarray, this_year: int) -> tuple[Features, list[str]]:
    """The cars with names in the right columns, and notes on the changes. `files` numbers each row's file."""
    given = {name: each(cars, name, str, "") for name in ("make", "model", "trim", "title")}
    notes = []
    has_models, has_trims = "model" in cars, "trim" in cars
    runs_on = has_models and not has_trims and _runs_on(given["model"])
    if runs_on:
        notes.append("The model column also holds the trim, which was split from it.")
    if not has_models and (given["make"].any() or given["title"].any()):
        notes.append("There is no model column, so the model is the word or known name after the make.")
    read = cache(partial(_names, has_models=has_models, has_trims=has_trims, runs_on=runs_on))
    names = np.array(list(map(read, *given.values())), object).T
    found = dict(zip(("make", "model", "trim"), names, strict=True))
    if has_models and "title" in cars:
        notes += _drop_broken_labels(found, given, files)
    if "year" not in cars and "age" not in cars and "title" in cars:
        years = _title_years(cars, this_year)
        found["year"] = np.where(years == numbers(cars.assign(**found), "model"), np.nan, years)
    return cars.assign(**found), notes


def completed_name(stated: Mapping[str, Any]) -> dict[str, str | None]:
    """As `complete_names`, for a car whose fields were named one by one."""
    make, model, trim, title = (stated.get(name, "") for name in ("make", "model", "trim", "title"))
    found = _names(make, model, trim, title, "model" in stated, "trim" in stated, runs_on=False)
    return dict(zip(("make", "model", "trim"), found, strict=True))


def _runs_on(models: np.ndarray) -> bool:
    counts = Counter(filter(None, models))
    run_on = [rows for text, rows in counts.items() if split_model(find_make(text)[1])[1]]
    return 2 * sum(run_on) > counts.total() and len(run_on) >= _LEAST_RUN_ON_NAMES


def _names(
    make: str, model: str, trim: str, title: str, has_models: bool, has_trims: bool, runs_on: bool
) -> _Names:
    if not (_MODEL_NUMBER.match(f"{make} {title}") or (model and title.startswith(model))):
        title = _LEADING_YEAR.sub("", title)
    make, model = _make_and_model(make, model, title, has_models)
    first, rest = split_model(model)
    if (
        rest
        and not ENGINE_SIZE.match(first)
        and (runs_on or not has_models or (not has_trims and ENGINE_SIZE.search(rest)))
    ):
        model, trim = first, trim or (rest if has_models else _NOT_TRIM.sub("", rest).strip())
    if title and has_models and not has_trims and not trim:
        trim = _NOT_TRIM.sub("", _trim(title, make, model) or "")
    return make or None, model or None, trim or None


def _make_and_model(make: str, model: str, title: str, has_models: bool) -> tuple[str, str]:
    if not has_models:
        in_make, rest = find_make(make)
        if in_make and rest:
            return in_make, rest
        in_title, rest = find_make(title)
        if make and read_make(make) != in_title:
            return make, _after(title, make) or title
        if in_title:
            return in_title, rest
        # With no make in it, a title is a model only if it says nothing else.
        return make, "" if split_model(title)[1] else title
    if not make:
        in_model, rest = find_make(model)
        return (in_model, rest) if in_model and rest else (find_make(title)[0] or "", model)
    # A scraper that cuts at the first space gives the make "Land" and the model "Rover Defender".
    joined, rest = split_make(f"{make} {model}")
    if (
        joined
        and rest
        and len(rest) < len(model)
        and name_key(joined) == name_key(make + model[: -len(rest)])
    ):
        return joined, rest
    repeated, rest = split_make(model)
    # "Ford Focus" repeats its make, but "Mazda 3" and "MG ZS" are the models' names.
    return make, rest if repeated and repeated == read_make(make) and len(rest) > 2 else model


def _after(text: str, name: str) -> str | None:
    """What follows the name at the start of the text, even with no space between: 'AudiA1Sportback'."""
    wanted, seen = name_key(name), ""
    for at, letter in enumerate(text):
        seen += name_key(letter)
        if not wanted or not wanted.startswith(seen):
            break
        if seen == wanted:
            return text[at + 1 :]
    return None


def _after_make(title: str, make: str | None) -> str | None:
    found, rest = find_make(title)
    return rest if found else _after(title, make or "")


def _trim(title: str, make: str, model: str) -> str | None:
    rest = _after(_after_make(title, make) or title, model)
    if rest is None:
        return None
    # 'BMW 320d' names the engine with the model's digits.
    if model.isdigit() and re.match(r"[a-z]{1,2}\b", rest):
        return model + rest
    again = _after(rest, model)
    return (again if again is not None and not again[:1].isalnum() else rest).replace("_", " ").strip(" -,:|")


def _drop_broken_labels(found: Columns, given: Columns, files: np.ndarray) -> list[str]:
    """A model that is a broken search's label becomes unknown, and the title's words become the trim."""
    if not (wrong := _broken_label_rows(found["make"], found["model"], given["title"], files)):
        return []
    for row in wrong:
        found["model"][row] = None
        found["trim"][row] = given["trim"][row] or _after_make(given["title"][row], None)
    return ["The model is left unknown where a search's label contradicts its titles."]


def _title_years(cars: Features, this_year: int) -> np.ndarray:
    years = each(cars, "title", partial(_year, latest=this_year + 1), None).astype(float)
    # Where titles seldom give a year, 1998 is as likely the engine's size, unless it leads.
    are_seldom = 2 * np.isfinite(years).sum() < is_known(cars, "title").sum()
    may_be_size = ((years <= _TWO_LITRES) & are_seldom) | (years == numbers(cars, "engine_cc"))
    leads = each(cars, "title", partial(re.match, r"\d{4}\b"), None).astype(bool)
    return np.where(may_be_size & ~leads, np.nan, years)


def _year(title: str, latest: int) -> float | None:
    title = _NAMED_ENGINE.sub("", without_measures(_MODEL_NUMBER.sub("", title)))
    years = {float(year) for year in _YEAR.findall(title) if int(year) <= latest}
    if len(years) > 1:
        years.discard(_TWO_LITRES)
    return years.pop() if len(years) == 1 else None


class _Car(NamedTuple):
    row: int
    # Both as keys. The title is what follows the make.
    label: str
    title: str

    @property
    def agrees(self) -> bool:
        return self.title.startswith(self.label)


def _broken_label_rows(
    makes: np.ndarray, labels: np.ndarray, titles: np.ndarray, files: np.ndarray
) -> list[int]:
    """The rows whose title contradicts a broken label.

    Each file is judged by itself, so the result does not depend on what is imported with it. The title's
    model does not take the label's place: a file would then seem to cover a model that only such a search
    showed.
    """
    by_make, after_make = defaultdict(list), cache(_after_make)
    for row, (make, label, title, file) in enumerate(zip(makes, labels, titles, files.tolist(), strict=True)):
        if make and label and title:
            car = _Car(row, name_key(label), name_key(after_make(title, make) or ""))
            by_make[file, name_key(make)].append(car)
    return [row for cars in by_make.values() for row in _mislabelled(cars)]


def _mislabelled(cars: list[_Car]) -> list[int]:
    confirmed = {car.label for car in cars if car.agrees}
    lengths, doubted = set(map(len, confirmed)), [car for car in cars if car.title and not car.agrees]
    sizes = Counter(car.label for car in cars)
    strays = Counter(
        car.label for car in doubted if any(car.title[:length] in confirmed for length in lengths)
    )
    return [car.row for car in doubted if strays[car.label] >= _MISLABELLED_SHARE * sizes[car.label]]
