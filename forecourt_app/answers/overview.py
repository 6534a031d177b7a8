"""The market as a whole. It takes seconds to work out, so it is kept until the listings change."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import pandas as pd

from db.forecasts import count_forecasts, read_forecasts
from db.listings import read_shown_history
from db.ratings import load_models
from db.snapshots import record_key
from forecourt.dictionary import table_named
from forecourt.exports.accuracy import accuracy_table
from forecourt.exports.index import depreciation_table, index_table
from forecourt.exports.segments import segment_table
from forecourt.history.newest import why_cut
from forecourt.history.record import History, in_stock, usual_wait
from forecourt.liquidity.curves import survival_curves
from forecourt.liquidity.spells import spells
from forecourt.liquidity.supply import supply_by_age
from forecourt.listings.names import model_keys
from forecourt.listings.record import Unit
from forecourt.pricing.model import PriceModel
from forecourt.pricing.segment import segment
from forecourt_app.answers.market import Market

MODELS_SHOWN = 30


@dataclass(frozen=True)
class Overview:
    """The Market page's figures. The tables are those of `export`, with a `name` added for each model."""

    index: pd.DataFrame
    # Two cuts of `segments`: the whole market by day, and the best stocked models over all days.
    days: pd.DataFrame
    models: pd.DataFrame
    depreciation: pd.DataFrame
    # Days' supply by model and age, from `supply_by_age`. No export has it.
    pace: pd.DataFrame
    accuracy: pd.DataFrame
    # Where a source often misses cars, the stock of this many last days is too low, since some of its cars
    # are yet to be seen again.
    wait_days: int
    # The cars on offer that the newest day's snapshots did not show.
    unseen: int
    # Survival curves: of all cars, by segment and by model name.
    survival: pd.DataFrame
    survival_by_segment: pd.DataFrame
    survival_by_model: pd.DataFrame
    # A sentence that says that the older days are left out, if they are.
    caveat: str | None


class Overviews:
    """A cache of each market's overview. One thread computes them, so many visitors share the work."""

    def __init__(self) -> None:
        self._worker, self._lock = ThreadPoolExecutor(1, "overview"), threading.Lock()
        self._latest: dict[int, tuple[object, Future[Overview]]] = {}

    def of(self, market: Market) -> Future[Overview]:
        with market.reading() as connection:
            cache_key = (
                record_key(connection, market.row),
                count_forecasts(connection, market.row),
                market.row.champion,
            )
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
        history = read_shown_history(connection, market.row)
        forecasts = read_forecasts(connection, market.row, after=history.since)
        model = load_models(connection, market.row).price if market.row.champion else None
    return _overview_of(history, forecasts, market.unit, model)


def _overview_of(history: History, forecasts: pd.DataFrame, unit: Unit, model: PriceModel | None) -> Overview:
    listings, every = history.listings, pd.Series(True, history.listings.index)
    models = segment_table(history, every, "model", "all", columns=["days_supply"])
    models = _named(models[models["stock"] > 0].dropna(subset="model").head(MODELS_SHOWN))
    stays, stock = spells(history), listings[in_stock(listings, history.today) & listings["excluded"].isna()]
    return Overview(
        index=table_named("index")
        .typed(index_table(history.listings, every, unit, "market"))
        .dropna(subset="index"),
        days=table_named("segments").typed(segment_table(history, every, "market", "day", columns=[])),
        models=models,
        depreciation=_named(depreciation_table(history, every, model)),
        pace=supply_by_age(history),
        accuracy=table_named("accuracy").typed(accuracy_table(history, every, forecasts)),
        wait_days=usual_wait(listings),
        unseen=int((stock["last_seen"] < pd.Timestamp(history.today)).sum()),
        survival=survival_curves(stays),
        survival_by_segment=survival_curves(stays, segment(listings)),
        survival_by_model=survival_curves(stays, model_keys(listings).map(models["name"])),
        caveat=why_cut(history.since) if history.since else None,
    )


def _named(models: pd.DataFrame) -> pd.DataFrame:
    return models.assign(name=(models["make"].fillna("") + " " + models["model"]).str.strip())
