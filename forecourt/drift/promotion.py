"""Whether a newly trained model takes the champion's place."""

import datetime as dt
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from forecourt.history.sightings import fingerprints
from forecourt.listings.record import Unit
from forecourt.pricing.accuracy import accuracy
from forecourt.pricing.calibration import recalibrate
from forecourt.pricing.model import PriceModel
from forecourt.pricing.observations import observations
from forecourt.pricing.rating import rate
from forecourt.pricing.training import train

# The newest cars are held out: this share of all, within these limits.
HELD_OUT_SHARE = 0.15
FEWEST_HELD_OUT, MOST_HELD_OUT = 30, 3_000
# The challenger may trail by what chance explains, in standard errors, but never by more than this share.
CHANCE = 1.0
MOST_WORSE = 0.05
# Beyond this log error a listing is wrong rather than a model, and would only add noise.
ERROR_CAP = 0.7
# In log price. A model whose level is further out than this is charged for the rest.
FOLLOWED_LEVEL = 0.2


@dataclass(frozen=True)
class Contest:
    # Fitted on everything, unless it lost on held-out listings.
    model: PriceModel
    promoted: bool
    decision: str
    # The model's out-of-fold errors; and, as `later_*`, those on later listings where there are any.
    errors: dict[str, float]


def contest(listings: pd.DataFrame, today: dt.date, unit: Unit, champion: PriceModel | None) -> Contest:
    """Train a challenger on a history's listings, and judge it against the champion."""
    cars = observations(listings)
    held_out = _newest_unseen(cars, champion)
    if held_out.empty:
        model = train(listings, today, unit)
        # Both estimate each car by a fold that never saw it.
        promoted, decision = _judged(model, champion, cars, "by grouped cross-validation on")
        return Contest(model, promoted, decision, model.errors)

    earlier = listings[~listings["car"].isin(held_out["car"])]
    challenger = train(earlier, observations(earlier)["first_seen"].max().date(), unit)
    promoted, decision = _judged(challenger, champion, held_out, "on the newest")
    rated = _rated(challenger, held_out)
    later = accuracy(held_out["price"], rated["fair_price"], rated["low"], rated["high"])
    model = (
        _with_later_margins(train(listings, today, unit), challenger, held_out) if promoted else challenger
    )
    return Contest(model, promoted, decision, model.errors | {f"later_{k}": v for k, v in later.items()})


def _with_later_margins(model: PriceModel, challenger: PriceModel, held_out: pd.DataFrame) -> PriceModel:
    """Later listings often stray further than a fold's do, so the refit keeps what these showed."""
    later = recalibrate(challenger, held_out, challenger.estimate(held_out), model.trained_through)
    stretch = later.quantiles["high"] / challenger.calibration.quantiles["high"]
    quantiles = {edge: stretch * quantile for edge, quantile in model.calibration.quantiles.items()}
    return replace(model, calibration=replace(model.calibration, quantiles=quantiles))


def _newest_unseen(cars: pd.DataFrame, champion: PriceModel | None) -> pd.DataFrame:
    later = cars[cars["first_seen"] > cars["first_seen"].min()]
    if champion is not None:
        later = later[~champion.has_seen(later)]
    # Half of what is new stays with the challenger, or it could not show that it has learnt anything.
    count = min(len(later) // 2, int(HELD_OUT_SHARE * len(cars)), MOST_HELD_OUT)
    if count < FEWEST_HELD_OUT:
        return cars.iloc[:0]
    # Within a day the order is by hash, since ids often follow the make or the seller.
    return later.iloc[np.lexsort((fingerprints(later["key"]), later["first_seen"]))[-count:]]


def _rated(model: PriceModel, cars: pd.DataFrame) -> pd.DataFrame:
    return rate(model, model.calibration, cars, model.estimate(cars))


def _errors(model: PriceModel, cars: pd.DataFrame) -> np.ndarray:
    """Around each week's own level, as far as the daily re-levelling would follow it."""
    gaps = np.log(_rated(model, cars)["fair_price"] / cars["price"])
    weeks = (cars["first_seen"].max() - cars["first_seen"]).dt.days // 7
    levels = gaps.groupby(weeks).transform("median").clip(-FOLLOWED_LEVEL, FOLLOWED_LEVEL)
    return (gaps - levels).abs().clip(upper=ERROR_CAP).to_numpy()


def _judged(
    challenger: PriceModel, champion: PriceModel | None, cars: pd.DataFrame, basis: str
) -> tuple[bool, str]:
    if champion is None:
        return True, "there was no champion to compare it with"
    new, old = _errors(challenger, cars), _errors(champion, cars)
    allowed = min(CHANCE * np.std(new - old) / np.sqrt(len(cars)), MOST_WORSE * old.mean())
    figures = f"it errs by {new.mean():.2%} and the champion by {old.mean():.2%}, {basis} {len(cars):,} cars"
    return bool(new.mean() - old.mean() <= allowed), figures
