"""What each layer of the models is worth, by leaving it out. A layer stays only while it pays.

    uv run python -m benchmarks.layers DATA_FOLDER [prices|odds] [LAYER...]

Prices are scored out of fold, inside the benchmarks' training adverts and the Luxembourg panel. The odds are
trained up to several cut-offs of two panels, and scored on the days after each.
"""

import datetime as dt
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.prices import MARKETS
from benchmarks.real_adverts import history_of
from forecourt.liquidity import boosting, landmarks
from forecourt.liquidity.backtest import scores, went_within
from forecourt.liquidity.cuts import CUT_DAYS, CutModel, next_cuts
from forecourt.liquidity.days import day_number, day_numbers
from forecourt.liquidity.features import price_gap
from forecourt.liquidity.forecast import Forecaster
from forecourt.liquidity.hazard import FOLDS
from forecourt.liquidity.landmarks import Past
from forecourt.liquidity.spells import observation_window
from forecourt.pricing import fitting, hedonic, masking, naming, ridge, slips, terms, training, uncertainty
from forecourt.pricing.accuracy import ERROR_CAP
from forecourt.pricing.observations import observations
from forecourt.pricing.rating import rate

Switch = Callable[[], AbstractContextManager]
EVERY_LAYER = "every layer"
PRICE_LAYERS: dict[str, Switch] = {
    EVERY_LAYER: nullcontext,
    "imputation": lambda: patch.object(
        hedonic.Layout,
        "unstated",
        lambda layout, cars: np.zeros((len(cars), len(layout.optional_facts)), bool),
    ),
    "masked copies": lambda: patch.multiple(masking, COPY_SHARE=0, MIN_COPIES=0),
    "second opinion": lambda: patch.object(fitting, "SECOND_SHARES", np.zeros(1)),
    "flatter wear": lambda: patch.object(fitting, "WEAR_KEPT", 1),
    "learnt penalties": lambda: patch.object(ridge, "LEARNING_STEPS", 0),
    "towns": lambda: patch.object(terms, "TOWN_EFFECT", 1e-5),
    "top trims": lambda: patch.object(naming, "are_top_trims", lambda cars: np.zeros(len(cars), bool)),
    "slips": lambda: patch.object(slips, "MIN_CARS", np.inf),
    "trees of the range": lambda: patch.object(uncertainty, "trust", lambda cars: 0.0),
}
ODDS_LAYERS: dict[str, Switch] = {
    EVERY_LAYER: nullcontext,
    "new adverts' term": lambda: patch.object(boosting, "_freshness", lambda columns: 0 * columns["age"]),
    "expiry": lambda: patch("forecourt.liquidity.forecast.Forecast._expiry_hazard", lambda *_: 0.0),
}
CUT_OFFS = {
    "fi-nettiauto": ("2026-06-14", "2026-06-21", "2026-06-28", "2026-07-05", "2026-07-12"),
    "lu-autoscout24": ("2025-11-01", "2026-01-15", "2026-03-01", "2026-04-15", "2026-05-10", "2026-06-01"),
}
MOST_LISTINGS, SCORED_CARS = 15_000, 4_000
BARE = ["key", "car", "make", "family", "year", "mileage"]


def price_rows(data: Path, layers: list[str], name: str) -> list[dict]:
    currency, unit = MARKETS.get(name, ("EUR", "km"))
    path = data / "benchmarks" / name / "train.csv.gz" if name in MARKETS else data / "panels" / name
    history = history_of(path, currency, unit)
    listings = history.listings.sample(min(len(history.listings), MOST_LISTINGS), random_state=0)
    cars, rows = observations(listings).nlargest(SCORED_CARS, "first_seen"), []
    for layer in layers:
        with PRICE_LAYERS[layer]():
            started = time.process_time()
            model = training.train(listings, history.today, unit)
            seconds = time.process_time() - started
            full, bare = (model.estimate(stated)["log_price"] for stated in (cars, cars[BARE]))
        figures = {name: model.errors[name] for name in ("mape", "interval_score")}
        figures["error of bare cars"] = (
            100 * (bare - np.log(cars["price"])).abs().clip(upper=ERROR_CAP).mean()
        )
        figures["bias of bare cars"] = 100 * (bare - full).median()
        rows.append({"data": name, "without": layer, **figures, "seconds": seconds})
    return rows


def odds_rows(data: Path, layers: list[str], panel: str) -> list[dict]:
    history = history_of(data / "panels" / panel, "EUR", "km")
    listings, model = history.listings, training.train(history.listings, history.today, "km")
    fair = rate(model, model.calibration, listings, model.estimate(listings))["fair_price"]
    past, rows = Past(history, fair, observation_window(listings, history.looked_days)), []
    for layer in layers:
        with ODDS_LAYERS[layer]():
            days = (past.last_look_by(day_number(dt.date.fromisoformat(day))) for day in CUT_OFFS[panel])
            rows += [{"data": panel, "without": layer, **dict(odds_figures(past, day))} for day in days]
    return rows


def odds_figures(past: Past, cut_off: int) -> Iterator[tuple[str, float]]:
    """Each gap is the share foretold less the share that happened, in points."""
    settled, live = cut_off - past.window.lag, past.live_on(cut_off)
    known = past.stays_until(settled)
    forecaster = Forecaster.fit(past.sample(known), known.expiry_ages, settled, FOLDS)
    for name, cars in {"stock": live, "new adverts": new_adverts(past, cut_off)}.items():
        went = went_within(cars.outcomes, cars.days, CUT_DAYS)
        guess = forecaster.forecast(cars.cars, cars.days, cars.columns).gone_within(
            CUT_DAYS, price_gap(cars.cars)
        )
        yield from gap_and_auc(name, went[went >= 0] > 0, guess[went >= 0])
    guess = CutModel.fit(past, past.stays_until(cut_off), cut_off).chance(live.cars, live.days, live.columns)
    was_cut = np.isfinite(next_cuts(past, live, past.window.latest)[0])
    yield from gap_and_auc("cuts", was_cut[guess >= 0], guess[guess >= 0])


def new_adverts(past: Past, cut_off: int) -> landmarks.Landmarks:
    """Those of the week after the cut-off, each on its first day."""
    adverts, first, _ = past._spans(past.stays)
    listings = past._listings.loc[adverts.index]
    is_new = (day_numbers(listings, "first_seen") == first) & listings["absent_before"].notna().to_numpy()
    is_new &= (first > cut_off - past.window.lag) & (first <= cut_off + 7)
    return past._landmarks(adverts[is_new], first[is_new].astype(float), 1)


def gap_and_auc(name: str, happened: np.ndarray, guess: np.ndarray) -> Iterator[tuple[str, float]]:
    scored = scores(happened, guess, "share")
    yield f"{name} gap", 100 * (scored["predicted"] - scored["share"])
    yield f"{name} AUC", 100 * scored["auc"]


def main(data: str, part: str = "prices", *chosen: str) -> None:
    measure, layers, names = {
        "prices": (price_rows, PRICE_LAYERS, [*MARKETS, "lu-autoscout24"]),
        "odds": (odds_rows, ODDS_LAYERS, list(CUT_OFFS)),
    }[part]
    of_one = partial(measure, Path(data), [EVERY_LAYER, *chosen] if chosen else list(layers))
    with ProcessPoolExecutor(2, initializer=threadpool_limits, initargs=(1,)) as processes:
        table = pd.concat(map(pd.DataFrame, processes.map(of_one, names)))
    print(table.groupby(["data", "without"], sort=False).mean().round(2).to_string())


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
