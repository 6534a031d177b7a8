"""The market as a whole. It takes seconds to work out, so it is kept until the listings change."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import pandas as pd

from app.answers.market import Market
from db.listings import read_history
from db.snapshots import listings_cache_key
from forecourt.history.record import History, in_stock
from forecourt.liquidity.curves import survival_curves
from forecourt.liquidity.spells import spells
from forecourt.liquidity.supply import daily_flows, model_supply
from forecourt.listings.names import model_keys
from forecourt.listings.plausibility import CLASSIC_AGE
from forecourt.listings.record import Unit
from forecourt.pricing.index import price_index
from forecourt.pricing.observations import observations
from forecourt.pricing.segment import segment
from forecourt.valuation.valuer import CALIBRATION_DAYS

MODELS_SHOWN = 30
# Fewer cars make a median that jumps from one age to the next.
LEAST_OF_AN_AGE = 5


@dataclass(frozen=True)
class Overview:
    in_stock: int
    median_price: float
    index: pd.DataFrame
    flows: pd.DataFrame
    # The best stocked models, each with its `name`.
    supply: pd.DataFrame
    # Median first asking prices of those models: name, age, price.
    depreciation: pd.DataFrame
    # Survival curves: of all cars, by segment and by model name.
    survival: pd.DataFrame
    survival_by_segment: pd.DataFrame
    survival_by_model: pd.DataFrame


class Overviews:
    """Works in one thread, so that many visitors share one computation."""

    def __init__(self) -> None:
        self._worker, self._lock = ThreadPoolExecutor(1, "overview"), threading.Lock()
        self._latest: dict[int, tuple[object, Future[Overview]]] = {}

    def of(self, market: Market) -> Future[Overview]:
        with market.reading() as connection:
            cache_key = listings_cache_key(connection, market.row)
        with self._lock:
            known, overview = self._latest.get(market.row.id, (None, Future()))
            if known != cache_key or (overview.done() and overview.exception()):
                overview = self._worker.submit(_read_overview, market.name)
                self._latest[market.row.id] = cache_key, overview
        return overview

    def close(self) -> None:
        self._worker.shutdown(wait=False, cancel_futures=True)


def _read_overview(market_name: str) -> Overview:
    market = Market(market_name)
    with market.reading() as connection:
        history = read_history(connection, market.row)
    return overview_of(history, market.unit)


def overview_of(history: History, unit: Unit) -> Overview:
    listings = history.listings
    stock = listings[in_stock(listings, history.today) & listings["excluded"].isna()]
    # From the same listings as the days' supply in a valuation.
    recent = listings["last_seen"] >= pd.Timestamp(history.today) - pd.Timedelta(days=CALIBRATION_DAYS)
    supply = model_supply(listings[recent], history.looked_days, history.today).head(MODELS_SHOWN)
    supply = supply.assign(name=(supply["make"].fillna("") + " " + supply["model"]).str.strip())
    names = model_keys(listings).map(supply.set_index("model_key")["name"])
    stays = spells(history)
    return Overview(
        in_stock=len(stock),
        median_price=stock["price"].median(),
        index=price_index(listings, unit),
        flows=daily_flows(history),
        supply=supply,
        depreciation=_prices_by_age(observations(listings.assign(name=names))),
        survival=survival_curves(stays),
        survival_by_segment=survival_curves(stays, segment(listings)),
        survival_by_model=survival_curves(stays, names),
    )


def _prices_by_age(cars: pd.DataFrame) -> pd.DataFrame:
    cars = cars.assign(age=(cars["first_seen"].dt.year - cars["year"]).clip(lower=0))
    ages = cars[cars["age"] < CLASSIC_AGE].groupby(["name", "age"], as_index=False)["price"]
    medians = ages.agg(price="median", cars="size")
    return medians[medians["cars"] >= LEAST_OF_AN_AGE]
