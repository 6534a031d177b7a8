"""The terms of the report's hedonic regression, in units that a reader can use."""

import numpy as np
import pandas as pd

from forecourt.analysis.cars import PANEL_COUNTS
from forecourt.analysis.depreciation import MILEAGE_STEP
from forecourt.listings.arrays import numbers
from forecourt.listings.record import PANELS, SEPARATOR, Unit
from forecourt.pricing.features import CATEGORIES

AGE = "age, +1 year"
# An effect from fewer cars is an anecdote.
MIN_VALUE_CARS = 15
MAX_VALUES, MAX_LOCATIONS, MAX_ITEMS = 10, 20, 30
# The market's level is held fixed within this many spans of time.
TIME_SPANS = 12

# Each term's column, keyed by its kind and its name. Terms of the kind "control" are fitted but not shown.
Terms = dict[tuple[str, str], pd.Series]


def mileage_term(unit: Unit) -> str:
    return f"mileage, +{MILEAGE_STEP:,} {unit}"


def hedonic_terms(cars: pd.DataFrame, unit: Unit, by_item: bool) -> pd.DataFrame:
    """Return a column for each term.

    Equipment enters as a count of items or, with `by_item`, as the items that divide the cars most evenly.
    """
    age = cars["age"] - cars["age"].median()
    mileage = (cars["mileage"] - cars["mileage"].median()) / MILEAGE_STEP
    terms: Terms = {
        ("wear", AGE): age,
        ("wear", mileage_term(unit)): mileage,
        ("curve", "age²"): age**2,
        ("curve", "mileage²"): mileage**2,
        ("curve", "age × mileage"): age * mileage,
    }
    terms |= _figure("power, +10 hp", cars["power_hp"] / 10, cars["name"])
    terms |= _figure("engine, +1 litre", cars["engine_cc"] / 1000, cars["name"])
    terms |= _damage(cars) | _equipment(cars, by_item)
    # Last, the trim: it often spells out the engine and the gearbox.
    for field in sorted(CATEGORIES, key=lambda field: field == "trim"):
        terms |= _values(field, cars[field])
    spans = np.ceil(TIME_SPANS * cars["days_ago"].rank(pct=True))
    terms |= {("control", f"span {span}"): spans == span for span in spans.unique()[1:]}
    terms["control", "found in place"] = cars["found_in_place"]
    return pd.DataFrame(terms).astype(float).rename_axis(columns=["kind", "term"])


def _figure(name: str, values: pd.Series, models: pd.Series) -> Terms:
    """Return a numeric term. A missing value takes its model's mean, where it cannot affect the slope."""
    if values.count() < MIN_VALUE_CARS:
        return {}
    # One mistyped figure would otherwise set the slope.
    values = values.clip(*values.quantile([0.001, 0.999]))
    filled = values.fillna(values.groupby(models).transform("mean")).fillna(0)
    return {("detail", name): filled} | _mark("control", f"no {name}", values.isna())


def _damage(cars: pd.DataFrame) -> Terms:
    terms = _mark("damage", "heavy damage", pd.Series(numbers(cars, "heavy_damage") == 1, cars.index))
    for state, count in PANEL_COUNTS.items():
        if (cars[count] > 0).sum() >= MIN_VALUE_CARS:
            terms["damage", f"{state.replace('_', ' ')}, +1 panel"] = cars[count]
    return terms | _mark("control", "no panels", cars[list(PANELS)].isna().all(axis=1))


def _equipment(cars: pd.DataFrame, by_item: bool) -> Terms:
    terms = _mark("control", "no equipment", cars["equipment_items"] == 0)
    if not by_item:
        listed = (cars["equipment_items"] > 0).sum() >= MIN_VALUE_CARS
        return terms | ({("detail", "equipment, +1 item"): cars["equipment_items"]} if listed else {})
    entries = cars["equipment"].dropna().str.split(SEPARATOR, regex=False).explode()
    evenness = (entries.value_counts() / max(cars["equipment"].count(), 1) - 0.5).abs()
    for item in evenness.nsmallest(MAX_ITEMS).index:
        has_it = cars.index.isin(entries.index[entries == item])
        terms |= _mark("equipment", item, pd.Series(has_it, cars.index))
    return terms


def _values(field: str, values: pd.Series) -> Terms:
    """The commonest values, each against the commonest of all."""
    counts = values.value_counts()
    most = MAX_LOCATIONS if field == "location" else MAX_VALUES
    common = counts.index[counts >= MIN_VALUE_CARS][: most + 1]
    if common.empty:
        return {}
    # Trims mean different things in different models.
    kind = {"location": "location", "trim": "control"}.get(field, "detail")
    heading = "" if kind == "location" else f"{field}: "
    terms = {(kind, f"{heading}{value}, against {common[0]}"): values == value for value in common[1:]}
    return terms | {
        ("control", f"other {field}"): values.notna() & ~values.isin(common),
        ("control", f"no {field}"): values.isna(),
    }


def _mark(kind: str, name: str, holds: pd.Series) -> Terms:
    return {(kind, name): holds} if min(holds.sum(), (~holds).sum()) >= MIN_VALUE_CARS else {}
