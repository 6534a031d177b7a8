"""The cars that the statistics are about, and the tables of their facts."""

import numpy as np
import pandas as pd

from forecourt.analysis.depreciation import age_when_first_seen
from forecourt.analysis.support import require_cars
from forecourt.history.record import History
from forecourt.listings.arrays import items, numbers, sizes
from forecourt.listings.names import model_keys
from forecourt.listings.record import EXTRA, PANEL_STATES, PANELS, Unit
from forecourt.pricing.embedding import equipment_scores, fit_equipment, tf_idf_svd
from forecourt.pricing.features import CATEGORIES, FeatureReader
from forecourt.pricing.observations import days_before, found_in_place, observations
from forecourt.pricing.segment import segment

PANEL_COUNTS = {state: f"panels_{state}" for state in PANEL_STATES[1:]}
MEASURES = ("age", "mileage", "engine_cc", "power_hp", *PANEL_COUNTS.values(), "equipment_items")
# Where the trim is free text, few cars share one, and only its words say anything.
WORD_AXES = tuple(f"words_{axis}" for axis in range(12))
# Inputs that stand in for each other, and so are left out together.
_GROUPS = {
    "make and model": ("make", "model"),
    "trim and title": ("trim", *WORD_AXES),
    "engine": ("engine_cc", "power_hp"),
    "damage": (*PANEL_COUNTS.values(), "heavy_damage"),
    "body and drive": ("body", "drive"),
    "date": ("days_ago", "found_in_place"),
}


def modelled_cars(history: History) -> pd.DataFrame:
    """The price model's observations, with `name`, `segment`, MEASURES, `days_ago` and `found_in_place`.

    Age is that on the day when the price was asked.
    """
    cars = observations(history.listings)
    require_cars(cars)
    days_ago, panels = days_before(history.today, cars), cars[list(PANELS)]
    return cars.assign(
        name=model_names(cars),
        segment=segment(cars),
        age=age_when_first_seen(cars),
        days_ago=days_ago,
        found_in_place=found_in_place(cars),
        equipment_items=sizes(items(cars, "equipment")),
        **{name: (panels == state).sum(axis=1) for state, name in PANEL_COUNTS.items()},
    )


def model_names(cars: pd.DataFrame) -> pd.Series:
    """Return each car's make and family as one name, spelt the same way for all cars of a model."""
    spelt = (cars["make"].fillna("") + " " + cars["family"].fillna("(no model)")).str.strip()
    return spelt.groupby(model_keys(cars)).transform("first")


def model_inputs(cars: pd.DataFrame, unit: Unit) -> pd.DataFrame:
    """Numbers and categories for a general-purpose model. Nothing in them is learnt from prices."""
    reader = FeatureReader.for_market(cars, cars["first_seen"].max().date(), unit)
    figures = (*MEASURES, "heavy_damage", *_GROUPS["date"], *reader.numeric_extras, *reader.usual_answers)
    labels = cars.assign(model=cars["name"])[["make", "model", *CATEGORIES, *reader.text_extras]]
    words = reader.read(cars).bags["words"]
    word_scores = tf_idf_svd(words, len(WORD_AXES)).place(words)
    table = pd.concat(
        [
            pd.DataFrame({name: numbers(cars, name) for name in figures}, cars.index),
            equipment_scores(fit_equipment(cars), cars),
            pd.DataFrame(word_scores, cars.index, WORD_AXES[: word_scores.shape[1]]),
            labels.astype("category"),
        ],
        axis=1,
    )
    return table.loc[:, table.nunique(dropna=False) > 1]


def input_groups(inputs: pd.DataFrame) -> dict[str, list[str]]:
    group_of = {name: group for group, names in _GROUPS.items() for name in names}
    groups: dict[str, list[str]] = {}
    for name in inputs:
        prefixes = [name.startswith("equipment_"), name.startswith(EXTRA)]
        group = str(np.select(prefixes, ["equipment", "other columns"], group_of.get(name, name)))
        groups.setdefault(group, []).append(name)
    return groups
