"""What a whole file shows of its cars' names: which columns hold what, and which models are mislabelled."""

from collections import Counter, defaultdict
from functools import cache
from typing import NamedTuple

import numpy as np

from forecourt.listings.arrays import Columns, each, numbers
from forecourt.listings.families import split_model
from forecourt.listings.features import Features
from forecourt.listings.names import name_key
from forecourt.listings.stated_names import StatedName, complete_name
from forecourt.listings.titles import name_after_make, read_title, title_year

# A model column holds trims too when most of it, and this many different names, run on past the model.
_LEAST_RUN_ON_NAMES = 10
# A model is a broken search's label when this share of its titles name one of the file's other models.
_MISLABELLED_SHARE = 0.15
# In cc. A year up to this may be an engine's size.
_TWO_LITRES = 2000


def complete_names(cars: Features, files: np.ndarray, this_year: int) -> tuple[Features, list[str]]:
    """The cars with names in the right columns, and notes on the changes. `files` numbers each row's file."""
    given = {name: each(cars, name, str, "") for name in ("make", "model", "trim", "title")}
    notes = []
    has_models, has_trims = "model" in cars, "trim" in cars
    runs_on = has_models and not has_trims and _runs_on(given["make"], given["model"])
    if runs_on:
        notes.append("The model column also holds the trim, which was split from it.")
    if not has_models and (given["make"].any() or given["title"].any()):
        notes.append("There is no model column, so the model is the word or known name after the make.")

    @cache
    def read(make: str, model: str, trim: str, title: str) -> StatedName:
        name = complete_name(make, model, trim, title, runs_on)
        # The models of a file say what its searches covered, so one that it leaves empty stays so.
        return StatedName(name.make, None, trim or None) if has_models and not model else name

    names = np.array(list(map(read, *given.values())), object).T
    found = dict(zip(StatedName._fields, names, strict=True))
    if has_models and "title" in cars:
        notes += _drop_broken_labels(found, given, files)
    if "year" not in cars and "age" not in cars and "title" in cars:
        found["year"] = _title_years(cars.assign(**found), this_year)
    return cars.assign(**found), notes


def _runs_on(makes: np.ndarray, models: np.ndarray) -> bool:
    counts = Counter((make, model) for make, model in zip(makes, models, strict=True) if model)
    titles = ((read_title(model, make), rows) for (make, model), rows in counts.items())
    run_on = [rows for title, rows in titles if split_model(title.make, title.name)[1]]
    return 2 * sum(run_on) > counts.total() and len(run_on) >= _LEAST_RUN_ON_NAMES


def _title_years(cars: Features, this_year: int) -> np.ndarray:
    titles = list(map(read_title, each(cars, "title", str, ""), each(cars, "make", str, "")))
    years = np.array([title_year(title, latest=this_year + 1) for title in titles], float)
    # Where titles seldom give a year, 1998 is as likely the engine's size, unless it leads.
    are_seldom = 2 * np.isfinite(years).sum() < sum(bool(title.name) for title in titles)
    may_be_size = ((years <= _TWO_LITRES) & are_seldom) | (years == numbers(cars, "engine_cc"))
    leads = np.array([title.is_led_by_year for title in titles], bool)
    return np.where((may_be_size & ~leads) | (years == numbers(cars, "model")), np.nan, years)


def _drop_broken_labels(found: Columns, given: Columns, files: np.ndarray) -> list[str]:
    """A model that is a broken search's label becomes unknown, and the title's words become the trim."""
    if not (wrong := _broken_label_rows(found["make"], found["model"], given["title"], files)):
        return []
    for row in wrong:
        found["model"][row] = None
        found["trim"][row] = given["trim"][row] or read_title(given["title"][row], found["make"][row]).name
    return ["The model is left unknown where a search's label contradicts its titles."]


class _Car(NamedTuple):
    # All as keys. The title is what follows the make, or empty if it does not name the make.
    make: str
    label: str
    title: str
    agrees: bool


def _as_keys(make: str, label: str, title: str) -> _Car:
    name = name_key(name_after_make(title, make))
    return _Car(name_key(make), name_key(label), name, name.startswith(name_key(label)))


def _broken_label_rows(
    makes: np.ndarray, labels: np.ndarray, titles: np.ndarray, files: np.ndarray
) -> list[int]:
    """The rows whose title contradicts a broken label.

    Each file is judged by itself, so the result does not depend on what is imported with it. The title's
    model does not take the label's place: a file would then seem to cover a model that only such a search
    showed.
    """
    by_make: dict[tuple[int, str], dict[int, _Car]] = defaultdict(dict)
    as_keys = cache(_as_keys)
    for row, (make, label, title, file) in enumerate(zip(makes, labels, titles, files.tolist(), strict=True)):
        if make and label and title:
            car = as_keys(make, label, title)
            by_make[file, car.make][row] = car
    return [row for cars in by_make.values() for row in _mislabelled(cars)]


def _mislabelled(cars: dict[int, _Car]) -> list[int]:
    doubted = {row: car for row, car in cars.items() if car.title and not car.agrees}
    if not doubted:
        return []
    confirmed = {car.label for car in cars.values() if car.agrees}
    lengths, sizes = set(map(len, confirmed)), Counter(car.label for car in cars.values())
    strays = Counter(
        car.label for car in doubted.values() if any(car.title[:length] in confirmed for length in lengths)
    )
    return [row for row, car in doubted.items() if strays[car.label] >= _MISLABELLED_SHARE * sizes[car.label]]
