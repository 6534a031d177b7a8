"""Measures how alike two cars of one family are, in the facts that set a price.

The distance is in years: an automatic differs from a manual as much as a car three years older does. Facts
that can be ordered (PLACED_BY) give each car coordinates. Facts that are simply the same or different, such
as the version, add a fixed cost to the distance (OTHER_LABEL).
"""

import numpy as np

from forecourt.history.same_car import is_exact, twin_keys
from forecourt.listings.arrays import UNSTATED, Cars, Columns, each, hashes, numbers
from forecourt.listings.record import Unit
from forecourt.listings.units import distance_factor
from forecourt.listings.versions import are_top_trims, badge, sporting_words
from forecourt.pricing.crowds import MILEAGE_OFFSET
from forecourt.pricing.naming import ENGINE, engine_sizes, family_labels
from forecourt.pricing.slips import SLIPS

# Each fuel's coordinate, in years. Petrol and diesel are six years apart.
FUELS = {
    "hydrogen": -18,
    "electric": -12,
    "plug_in_hybrid": -8,
    "hybrid": -5,
    "mild_hybrid": -1,
    "petrol": 0,
    "lpg": 1,
    "cng": 2,
    "diesel_hybrid": 5,
    "diesel": 6,
}
# Fuels that lie nearer than this are often stated for one and the same car.
UNLIKE_FUELS = 6
GEARBOXES = {"manual": 0, "semi_automatic": 2, "automatic": 3}
# The years for each unit of log ratio. A tenth more power counts as nearly one year.
LOG_RATIO = {"power_hp": 8.0, "engine_cc": 8.0, "mileage": 4.0}
SPORTING, HEAVY_DAMAGE = 6.0, 5.0
PLACED_BY = ("year", "fuel", "gearbox", *LOG_RATIO, "sporting", "heavy_damage")
OTHER_LABEL = {"badge": 2.5, "version": 0.7, "body": 1.0, "drive": 0.7}
OTHER_TRIM_LEVEL = 0.7
# The part of a difference that is charged where an advert does not say.
UNSTATED_SHARE = 0.4


def describe(cars: Cars, unit: Unit) -> Columns:
    """Return the cars' coordinates and labels. An engine figure marked as a slip counts as unknown."""
    sizes, mileage = engine_sizes(cars), numbers(cars, "mileage")
    logs = {name: np.where(numbers(cars, SLIPS[name]) > 0, np.nan, sizes[name]) for name in ENGINE}
    logs["mileage"] = np.log(np.maximum(mileage, 0) * distance_factor(unit, "km") + MILEAGE_OFFSET)
    return {
        "family": family_labels(cars),
        "car": hashes(cars, "car", str),
        "twin": np.where(is_exact(mileage), twin_keys(cars), UNSTATED),
        "year": np.clip(numbers(cars, "year"), 0, 9999),
        "fuel": each(cars, "fuel", FUELS.get, None).astype(float),
        "gearbox": each(cars, "gearbox", GEARBOXES.get, None).astype(float),
        **{name: cost * logs[name] for name, cost in LOG_RATIO.items()},
        "sporting": SPORTING * (sporting_words(cars) != ""),
        "heavy_damage": HEAVY_DAMAGE * (numbers(cars, "heavy_damage") == 1),
        "badge": hashes(cars, "version", badge),
        **{name: hashes(cars, name) for name in ("version", "body", "drive")},
        "top_trim": are_top_trims(cars),
    }


def label_distances(own: Columns, others: Columns, rows: np.ndarray) -> np.ndarray:
    """Return the distance that differing labels add between each car and its candidates.

    `rows` has a row for each car of `own`, with the positions of its candidates in `others`. The distance to
    any advert of the car itself is infinite.
    """
    distances = OTHER_TRIM_LEVEL * (others["top_trim"][rows] != own["top_trim"][:, None])
    for name, cost in OTHER_LABEL.items():
        if (is_stated := own[name] != UNSTATED).any():
            theirs = others[name][rows]
            differs = np.where(theirs == UNSTATED, UNSTATED_SHARE, theirs != own[name][:, None])
            distances += cost * differs * is_stated[:, None]
    for name in ("car", "twin"):
        distances[(others[name][rows] == own[name][:, None]) & (own[name] != UNSTATED)[:, None]] = np.inf
    return distances
