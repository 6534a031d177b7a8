"""The daily rating: today's level and margins, and an answer for every live listing."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from forecourt.history.record import Status
from forecourt.listings.names import model_keys
from forecourt.pricing.model import PriceModel
from forecourt.valuation.deals import is_deal, merit
from forecourt.valuation.valuer import Models, Valuer

# A cached estimate is valid while the advert's description and its link to earlier adverts are unchanged.
_ESTIMATED_FROM = ["digest", "car"]


@dataclass(frozen=True)
class DayRatings:
    valuer: Valuer
    # The live listings with their answers, and their stored number as `listing`.
    ratings: pd.DataFrame
    # The ratings that are deals, and those of today's new adverts that the model has never seen.
    deals: pd.DataFrame
    forecasts: pd.DataFrame
    # The estimates, for tomorrow's `estimate_changed`.
    cache: pd.DataFrame


def estimate_changed(model: PriceModel, listings: pd.DataFrame, cache: pd.DataFrame | None) -> pd.DataFrame:
    """Return the estimates of stored listings. Only new or changed ones go through the model."""
    if cache is None:
        return model.estimate(listings)
    cached = cache[cache.index.isin(listings.index)]
    stands = (cached[_ESTIMATED_FROM] == listings.loc[cached.index, _ESTIMATED_FROM]).all(axis=1)
    known = cached[stands].drop(columns=_ESTIMATED_FROM)
    return pd.concat([known, model.estimate(listings.drop(known.index))]).loc[listings.index]


def rate_day(
    models: Models,
    recent: pd.DataFrame,
    estimates: pd.DataFrame,
    looked_days: Sequence[dt.date],
    today: dt.date,
    forecasts: pd.DataFrame,
) -> DayRatings:
    """Calibrate the models for today, and rate every live listing.

    `recent` has the open listings and those of the last CALIBRATION_DAYS, and `estimates` has a row for each.
    `forecasts` has what was said of those listings when they were new.
    """
    valuer = Valuer.for_day(models, recent, estimates, looked_days, today, forecasts)
    live = recent["status"] == Status.LIVE
    rated = pd.DataFrame(valuer.value(recent[live], estimates[live]).cars).reset_index(names="listing")
    rated = rated.assign(model_key=model_keys(rated), merit=merit(rated, today, valuer.usual_odds))
    new = rated[(rated["first_seen"] == pd.Timestamp(today)) & rated["excluded"].isna()]
    new = new.dropna(subset="fair_price")
    return DayRatings(
        valuer,
        rated,
        # The pool keeps one advert of a crowd of near-identical ones, so a crowd gives one deal at most.
        deals=rated[is_deal(rated, today) & rated["listing"].isin(valuer.pool.table.index)],
        forecasts=new[~models.price.has_seen(new)].assign(quickening=valuer.context.quickening),
        cache=pd.concat([estimates, recent[_ESTIMATED_FROM]], axis=1),
    )
