"""A dealer's stock against the market: which adverts are the dealer's own, and where each car stands."""

import numpy as np
import pandas as pd

from forecourt.liquidity.rivals import RIVAL_YEARS
from forecourt.listings.names import model_keys
from forecourt.pricing.observations import ROUND_MILEAGE

STANDING_COLUMNS = ("rivals", "price_rank", "value_rank", "cheapest_rival", "median_rival")
# An advert that states another of these is another car.
_TELLTALES = ("fuel", "gearbox", "colour")
_COMPARED = ("year", "mileage", "price", *_TELLTALES)
# All that is read of the market's adverts, beside their `score`.
ADVERT_COLUMNS = ("car", "make", "model", "first_price", "excluded", *_COMPARED)


def own_adverts(cars: pd.DataFrame, adverts: pd.DataFrame) -> pd.DataFrame:
    """The pairs of labels, `row` of `cars` and `advert`, that are one car. The likeliest come first.

    They share model and year, and either a mileage that is not round or else, since adverts round
    mileages, the asking price and nearly the mileage.
    """
    own = _described(cars, "row")
    pairs = pd.concat(own.assign(thousands=own["thousands"] + step) for step in (-1, 0, 1)).merge(
        _described(adverts, "advert").join(adverts["first_price"]),
        on=["model_key", "year", "thousands"],
        suffixes=("", "_asked"),
    )
    gap = (pairs["mileage"] - pairs["mileage_asked"]).abs()
    exact = (gap == 0) & (pairs["mileage"] % ROUND_MILEAGE != 0) & (pairs["mileage"] > ROUND_MILEAGE)
    same_price = pairs["price"] == pairs["price_asked"]
    same = exact | ((gap < ROUND_MILEAGE) & (same_price | (pairs["price"] == pairs["first_price"])))
    for name in _TELLTALES:
        ours, theirs = pairs[name], pairs[f"{name}_asked"]
        same &= ours.isna() | theirs.isna() | (ours == theirs)
    ranked = pairs.assign(gap=gap, repriced=~same_price)[same].sort_values(["gap", "repriced", "advert"])
    return ranked[["row", "advert"]]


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


def _described(cars: pd.DataFrame, label: str) -> pd.DataFrame:
    keys = {label: cars.index, "model_key": model_keys(cars), "thousands": cars["mileage"] // ROUND_MILEAGE}
    return cars[list(_COMPARED)].assign(**keys)[cars[["model", "year", "mileage"]].notna().all(axis=1)]
