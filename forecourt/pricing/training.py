"""Trains a market's price model on all of its listings."""

import datetime as dt

import numpy as np
import pandas as pd

from forecourt.errors import ForecourtError
from forecourt.history.same_car import twin_keys
from forecourt.listings.arrays import hashes
from forecourt.listings.catalogue import count_names, spellings
from forecourt.listings.record import Unit
from forecourt.listings.units import distance_factor
from forecourt.pricing.accuracy import accuracy
from forecourt.pricing.calibration import RECENT_DAYS, Errors, calibrate
from forecourt.pricing.depreciation import usual_km_a_year
from forecourt.pricing.features import DAYS_PER_YEAR, FeatureReader, PriceFeatures
from forecourt.pricing.fitting import (
    Regressions,
    TrainingRows,
    at_most,
    fit_folds,
    fit_uncertainties,
    out_of_fold,
    with_second_share,
)
from forecourt.pricing.fold import Folds
from forecourt.pricing.hedonic import Layout, Regressor
from forecourt.pricing.masking import with_masked_copies
from forecourt.pricing.model import Lookup, PriceModel
from forecourt.pricing.observations import days_before, found_in_place, observations
from forecourt.pricing.trees import TreeInputs

FOLDS = 5
# A price filter shapes what is known of a model when it applied to this share of its cars.
FILTERED_SHARE = 0.8
# Enough to measure the typical cost of a year.
AGEING_CARS = 5000
# The level is estimated from at most this many recent cars. More would gain next to nothing.
MAX_LEVEL_CARS = 50_000


def train(listings: pd.DataFrame, today: dt.date, unit: Unit) -> PriceModel:
    """Train a price model on `History.listings`. The order of the rows does not affect the result."""
    cars = observations(listings)
    contents = twin_keys(cars)
    if len(np.unique(contents)) < 2:
        raise ForecourtError(
            "Prices need two or more different cars with a price, a year and a mileage: add some listings."
        )
    reader = FeatureReader.for_market(cars, today, unit)
    real = reader.read(cars, days_before(today, cars), found_in_place(cars))
    log_price, fold_of = np.log(cars["price"].to_numpy()), _assign_folds(real, contents)
    regressions = Regressions.fit(real, log_price, fold_of)

    layout, inputs = Layout(regressions.terms), TreeInputs.for_market(real)
    features, source = with_masked_copies(real)
    training = TrainingRows(features, source, log_price[source], fold_of[source])
    folds = fit_folds(regressions, layout, inputs, training)
    predictors = out_of_fold(Folds(layout, inputs, folds), features, training.fold)
    folds, predictors = with_second_share(folds, predictors, training)
    errors = training.log_price - predictors["log_price"]
    uncertainties, scale = fit_uncertainties(predictors, errors, training)

    yearly_ageing = _yearly_ageing(layout, Regressor(layout, folds[0].hedonic), real)
    # The level comes from the newest cars, priced as the model would price them today. `recalibrate` will
    # measure later cars in the same way.
    newest = at_most(MAX_LEVEL_CARS, real.numbers["days_ago"] <= RECENT_DAYS)
    days_ago, expected = real.numbers["days_ago"][newest], predictors["log_price"][newest]
    if days_ago.any():
        as_if_new = real[newest].on_reference_day()
        expected = out_of_fold(Folds(layout, inputs, folds), as_if_new, fold_of[newest])["log_price"]
        expected -= yearly_ageing * days_ago / DAYS_PER_YEAR
    recent = Errors(days_ago, log_price[newest] - expected, scale[newest], np.ones(len(newest)))
    calibration = calibrate((errors / scale)[training.real], recent, today)
    fair = np.exp(predictors["log_price"])
    low, high = (fair * np.exp(scale * calibration.quantiles[edge]) for edge in ("low", "high"))
    return PriceModel(
        reader=reader,
        terms=regressions.terms,
        inputs=inputs,
        folds=folds,
        uncertainties=uncertainties,
        fold_by_key=_folds_by_key(listings, cars, fold_of),
        fold_by_content=Lookup.of(contents, fold_of),
        price_floors=_price_limits(cars["price_floor"], real, "min"),
        price_caps=_price_limits(cars["price_cap"], real, "max"),
        yearly_ageing=yearly_ageing,
        yearly_distance=round(usual_km_a_year(real) * distance_factor("km", unit), -3),
        cars=len(cars),
        names=spellings(count_names(cars)),
        calibration=calibration,
        errors=accuracy(cars["price"], *(values[training.real] for values in (fair, low, high))),
    )


def _assign_folds(cars: PriceFeatures, contents: np.ndarray) -> np.ndarray:
    """Deal the cars into folds, keeping twins together.

    Each model and year is dealt out evenly, so that even a rare one is in most folds.
    """
    _, first, group = np.unique(contents, return_index=True, return_inverse=True)
    order = np.lexsort((cars.numbers["years_old"][first], cars.labels["model"][first]))
    return (np.argsort(order) % FOLDS).astype(np.int8)[group]


def _yearly_ageing(layout: Layout, regressor: Regressor, cars: PriceFeatures) -> float:
    cars = cars[at_most(AGEING_CARS, np.ones(len(cars)))]
    older = cars.with_numbers(age=cars.numbers["age"] + 1)
    now, later = (regressor.predict(layout.place(these)).wear for these in (cars, older))
    return float(np.mean(later - now))


def _folds_by_key(listings: pd.DataFrame, cars: pd.DataFrame, fold_of: np.ndarray) -> Lookup:
    by_car = Lookup.of(hashes(cars, "car", str), fold_of)
    folds = by_car.get(hashes(listings, "car", str), -1)
    keys = hashes(listings, "key", str)[folds >= 0]
    return Lookup.of(np.append(keys, by_car.keys), np.append(folds[folds >= 0], by_car.values))


def _price_limits(limits: pd.Series, cars: PriceFeatures, loosest: str) -> Lookup:
    by_model = limits.groupby(cars.labels["model"])
    limit = by_model.agg(loosest).where(by_model.count() >= FILTERED_SHARE * by_model.size())
    return Lookup(limit.index.to_numpy(), limit.to_numpy())
