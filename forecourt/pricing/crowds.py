"""A crowd of near-identical adverts is one seller's opinion of a price, however often it is repeated."""

import numpy as np
import pandas as pd

from forecourt.listings.arrays import hashes, numbers

# The grid's steps, in logs. With the offset, one of mileage is 900 for a new car and 4,000 at 100,000.
MILEAGE_STEP, MILEAGE_OFFSET, PRICE_STEP = 0.03, 30_000, 0.02
# A crowd has so many cars of a model, year and DETAILS within so many steps of mileage and of price.
# They are also this share of that model and year in their surroundings. Other cars spread wider.
CROWDS = ((10, 1, 1, 0.5), (30, 4, 1, 0.6), (30, 2, 2, 0.7), (50, 4, 4, 0.85))
DETAILS = ("version", "fuel", "gearbox", "engine_cc")
# A cell is of the crowd if it holds its fewest cars over this.
PACKED = 5
# An evenly spread crowd ends at twice its median distance from its middle.
SPAN = 2.8
# The surroundings reach this many cells of mileage, at any price.
SURROUNDINGS = 7
# A model with this many other cars has no need of a crowd's opinion.
ENOUGH_OTHERS = 30
# Room for any step, so that a cell is one number.
_AXIS = 4_096


def is_surplus(cars: pd.DataFrame) -> np.ndarray:
    """The cars in crowds, but for one of each where the model has few others. All have their figures."""
    year, mileage, price = (numbers(cars, name) for name in ("year", "mileage", "price"))
    model = pd.factorize(hashes(cars, "make") * np.uint64(31) + hashes(cars, "family"))[0]
    kind = pd.factorize(model * _AXIS + year)[0]
    along, up = np.log(np.maximum(mileage, 0) + MILEAGE_OFFSET) / MILEAGE_STEP, np.log1p(price) / PRICE_STEP
    details = sum(hashes(cars, name) * np.uint64(2 * n + 1) for n, name in enumerate(DETAILS))
    version = pd.factorize(kind.astype(np.uint64) + details)[0]
    in_crowd = np.zeros(len(cars), bool)
    for fewest, mileage_steps, price_steps, share in CROWDS:
        across, height = (along // mileage_steps).astype(int), (up // price_steps).astype(int)
        column, cell = kind * _AXIS + across, (version * _AXIS + across) * _AXIS + height
        near = _beside(cell, cell)
        is_core = (near >= fewest) & (near > share * _within(column, column, SURROUNDINGS))
        if is_core.any():
            # An honest car at the edge of a crowd has few others left in its own cell.
            is_packed = _within(cell[~in_crowd], cell, 0) * PACKED >= fewest
            in_crowd |= is_packed & (_beside(cell[is_core], cell) > 0)
    if not in_crowd.any():
        return in_crowd
    in_crowd |= _in_span(along, version, in_crowd) & _in_span(up, version, in_crowd)
    has_others = np.bincount(model, ~in_crowd)[model] >= ENOUGH_OTHERS
    crowd = kind * _AXIS + (along // SURROUNDINGS).astype(int)
    return in_crowd & (has_others | pd.Index(np.where(in_crowd, crowd, -1)).duplicated())


def _in_span(steps: np.ndarray, version: np.ndarray, in_crowd: np.ndarray) -> np.ndarray:
    """Whether each car lies within the spread of its version's crowd, whose thin edges no cell shows."""
    found = pd.Series(np.where(in_crowd, steps, np.nan))
    gap = np.abs(steps - found.groupby(version).transform("median"))
    usual = gap.where(in_crowd).groupby(version).transform("median")
    return (gap <= np.minimum(SPAN * usual, SURROUNDINGS)).to_numpy()


def _beside(cells: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """How many of the cells are each centre or touch it."""
    return np.sum([_within(cells, centres + step * _AXIS, 1) for step in (-1, 0, 1)], axis=0)


def _within(values: np.ndarray, centres: np.ndarray, reach: int) -> np.ndarray:
    """How many of the values lie within reach of each centre."""
    values = np.sort(values)
    return np.searchsorted(values, centres + reach, side="right") - np.searchsorted(values, centres - reach)
