"""The `index` and `depreciation` tables: first asking prices by week, and by age."""

import pandas as pd

from forecourt.analysis.depreciation import LEAST_OF_AN_AGE, prices_by_age
from forecourt.display.tables import with_notes
from forecourt.exports.groups import By, group_keys, with_names
from forecourt.history.record import History
from forecourt.listings.record import Unit
from forecourt.pricing.index import MIN_WEEK_CARS, TOO_FEW_WEEKS, adjusted_prices, price_index
from forecourt.pricing.observations import observations


def index_table(listings: pd.DataFrame, selected: pd.Series, unit: Unit, by: By) -> pd.DataFrame:
    """Quality is priced by the whole market, so a model's index is the same however it is asked for."""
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


def depreciation_table(history: History, selected: pd.Series) -> pd.DataFrame:
    cars = observations(history.listings)
    cars = cars[selected[cars.index]]
    table = with_names(prices_by_age(cars, group_keys(cars, "model")), history.listings, "model")
    return with_notes(table, [] if len(table) else [f"No model has {LEAST_OF_AN_AGE} cars of one age."])
