"""The `index` and `depreciation` tables: first asking prices by week, and by age."""

import numpy as np
import pandas as pd

from forecourt.analysis.depreciation import LEAST_OF_AN_AGE, prices_by_age
from forecourt.display.tables import with_notes
from forecourt.exports.groups import By, group_keys, with_names
from forecourt.history.record import History
from forecourt.listings.plausibility import CLASSIC_AGE
from forecourt.listings.record import Unit
from forecourt.pricing.index import MIN_WEEK_CARS, TOO_FEW_WEEKS, adjusted_prices, price_index
from forecourt.pricing.model import PriceModel
from forecourt.pricing.observations import observations
from forecourt.pricing.rating import spoken


def index_table(listings: pd.DataFrame, selected: pd.Series, unit: Unit, by: By) -> pd.DataFrame:
    """Build the weekly price index of each group.

    The regression that adjusts for the mix of cars is fitted on the whole market, not on the selection. So a
    model's index is the same whether it is asked for by a filter or with `--by model`.
    """
    cars = adjusted_prices(listings, unit)
    cars = cars[selected[cars.index]]
    groups = cars.groupby(group_keys(listings, by))
    indexes = [price_index(own).assign(group=group) for group, own in groups if len(own) >= 2 * MIN_WEEK_CARS]
    indexes = [index for index in indexes if len(index)]
    if not indexes:
        return with_notes(pd.DataFrame(), [TOO_FEW_WEEKS])
    table = with_names(pd.concat(indexes).set_index("group"), listings, by)
    lacking = groups.ngroups - len(indexes)
    return with_notes(table, [f"{TOO_FEW_WEEKS} {lacking:,} {by}s lack them."] if lacking else [])


def depreciation_table(history: History, selected: pd.Series, model: PriceModel | None) -> pd.DataFrame:
    cars = observations(history.listings)
    cars = cars[selected[cars.index]]
    table = with_names(prices_by_age(cars, group_keys(cars, "model")), history.listings, "model")
    table["like_for_like_price"] = _like_for_like(table, model) if model and len(table) else np.nan
    return with_notes(table, [] if len(table) else [f"No model has {LEAST_OF_AN_AGE} cars of one age."])


def _like_for_like(medians: pd.DataFrame, model: PriceModel) -> np.ndarray:
    """Price each age by the model's smooth depreciation curve, scaled to fit the median prices."""
    groups, _ = pd.factorize(medians.index)
    new = medians[~medians.index.duplicated()].rename(columns={"model": "family"})[["make", "family"]]
    today = model.trained_through
    features = model.reader.read(new.assign(year=float(today.year), month=float(today.month), mileage=0.0))
    curves = model.log_changes(features, np.arange(float(CLASSIC_AGE)), model.yearly_distance)
    curve, cars = curves[groups, medians["age"].to_numpy(int)], medians["cars"].to_numpy()
    gaps = np.log(medians["median_price"].to_numpy()) - curve
    levels = np.bincount(groups, gaps * cars) / np.bincount(groups, cars)
    return spoken(np.exp(levels[groups] + curve))
