"""A dealer's stock against the market."""

import numpy as np
import pandas as pd

from forecourt.errors import ForecourtError
from forecourt.history.record import days_on_market
from forecourt.liquidity.rivals import RIVAL_YEARS
from forecourt.listings.names import model_keys
from forecourt.valuation.valuer import Valuer, sure_price

TARGET_DAYS, LONGEST_TARGET = 30, 365
STANDING_COLUMNS = ("rivals", "price_rank", "value_rank", "cheapest_rival", "median_rival")


def review(valuer: Valuer, valued: pd.DataFrame, rivals: pd.DataFrame, days: int) -> pd.DataFrame:
    """What a dealer is told beside each car's valuation. `rivals` are the others' adverts on offer."""
    if not 1 <= days <= LONGEST_TARGET:
        raise ForecourtError(f"Give the target as 1 to {LONGEST_TARGET} days.")
    # An undated advert seen in a sample says nothing of how long it has stood.
    is_timed = valued["key"].notna() & (valued["watched"].eq(True) | valued["posted"].notna())
    table = standing(valued, rivals).assign(
        price_to_value=(valued["price"] / sure_price(valued)).round(3),
        days_supply=valuer.context.days_supply(valued).round(),
        days_in_stock=valued["days_in_stock"].fillna(days_on_market(valued).where(is_timed)),
        **valuer.suggest_prices(valued, days).rename(columns={"reason": "no_suggestion"}),
    )
    if "cost" in valued:
        table["margin"] = valued["price"] - valued["cost"]
        table["suggested_margin"] = table["suggested_price"] - valued["cost"]
    return table


def standing(cars: pd.DataFrame, rivals: pd.DataFrame) -> pd.DataFrame:
    """STANDING_COLUMNS for each car, among the rivals of its model within RIVAL_YEARS.

    Both frames have `score`, the saving against the fair price. Rank 1 is the cheapest, or the best value.
    """
    by_model = {
        key: of_model[["year", "price", "score"]].to_numpy(float).T
        for key, of_model in rivals.groupby(model_keys(rivals))
    }
    rows = np.full((len(cars), len(STANDING_COLUMNS)), np.nan)
    figures = cars[["year", "price", "score"]].to_numpy(float)
    known = cars["model"].notna() & cars["year"].notna()
    for place, key in zip(np.flatnonzero(known), model_keys(cars[known]), strict=True):
        year, price, score = figures[place]
        years, prices, scores = by_model.get(key, np.empty((3, 0)))
        near = (np.abs(years - year) <= RIVAL_YEARS) & (prices > 0)
        prices, scores = prices[near], scores[near]
        rows[place, 0] = len(prices)
        if len(prices):
            rows[place, 1:] = _rank(price, prices), _rank(-score, -scores), prices.min(), np.median(prices)
    return pd.DataFrame(rows, cars.index, list(STANDING_COLUMNS))


def _rank(own: float, others: np.ndarray) -> float:
    return np.nan if np.isnan(own) else 1 + (others < own).sum()
