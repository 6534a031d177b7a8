"""Sorts a file's car names into make, model and trim, judging by whole columns."""

from collections import Counter
from functools import cache

import numpy as np

from forecourt.listings.arrays import each, numbers
from forecourt.listings.families import split_model
from forecourt.listings.features import Features
from forecourt.listings.stated_names import StatedName, complete_name
from forecourt.listings.titles import TWO_LITRES, read_title, title_year

# A model column is taken to hold trims too ('Focus 1.6 Zetec') when most of its rows, and at least this many
# different names, have words after the model.
_LEAST_RUN_ON_NAMES = 10


def complete_names(cars: Features, this_year: int) -> tuple[Features, list[str]]:
    """The cars with names in the right columns, and notes on the changes."""
    given = {name: each(cars, name, str, "") for name in ("make", "model", "trim", "title")}
    notes = []
    has_models, has_trims = "model" in cars, "trim" in cars
    models_hold_trims = has_models and not has_trims and _models_hold_trims(given["make"], given["model"])
    if models_hold_trims:
        notes.append("The model column also holds the trim, which was split from it.")
    if not has_models and (given["make"].any() or given["title"].any()):
        notes.append("There is no model column, so the model is the word or known name after the make.")

    @cache
    def read(make: str, model: str, trim: str, title: str) -> StatedName:
        name = complete_name(make, model, trim, title, models_hold_trims)
        # A file's models show which searches it covers, so an empty model is not filled from the title.
        return StatedName(name.make, None, trim or None) if has_models and not model else name

    names = np.array(list(map(read, *given.values())), object).T
    found = dict(zip(StatedName._fields, names, strict=True))
    if "year" not in cars and "age" not in cars and "title" in cars:
        found["year"] = _title_years(cars.assign(**found), this_year)
    return cars.assign(**found), notes


def _models_hold_trims(makes: np.ndarray, models: np.ndarray) -> bool:
    counts = Counter((make, model) for make, model in zip(makes, models, strict=True) if model)
    titles = ((read_title(model, make), rows) for (make, model), rows in counts.items())
    run_on = [rows for title, rows in titles if split_model(title.make, title.name)[1]]
    return 2 * sum(run_on) > counts.total() and len(run_on) >= _LEAST_RUN_ON_NAMES


def _title_years(cars: Features, this_year: int) -> np.ndarray:
    titles = list(map(read_title, each(cars, "title", str, ""), each(cars, "make", str, "")))
    years = np.array([title_year(title, latest=this_year + 1) for title in titles], float)
    # Where titles seldom give a year, 1998 is as likely the engine's size, unless it leads.
    are_seldom = 2 * np.isfinite(years).sum() < sum(bool(title.name) for title in titles)
    may_be_size = ((years <= TWO_LITRES) & are_seldom) | (years == numbers(cars, "engine_cc"))
    leads = np.array([title.is_led_by_year for title in titles], bool)
    return np.where((may_be_size & ~leads) | (years == numbers(cars, "model")), np.nan, years)
