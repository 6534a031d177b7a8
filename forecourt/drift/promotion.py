"""Whether a newly trained model takes the champion's place."""

import datetime as dt
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from forecourt.history.sightings import fingerprints
from forecourt.listings.record import Unit
from forecourt.pricing.accuracy import CHAMPION, ERROR_CAP, accuracy
from forecourt.pricing.calibration import RECENT_DAYS
from forecourt.pricing.model import PriceModel
from forecourt.pricing.observations import days_before, observations
from forecourt.pricing.rating import Doubt, rate
from forecourt.pricing.recalibration import recalibrate
from forecourt.pricing.training import train

# The newest cars are held out: this share of all, within these limits.
HELD_OUT_SHARE = 0.15
FEWEST_HELD_OUT, MOST_HELD_OUT = 30, 3_000
# The challenger has newer data, so it wins unless it is clearly worse. Its error may exceed the champion's by
# this many standard errors, but never by more than this share.
ALLOWED_STANDARD_ERRORS = 2.0
MOST_WORSE = 0.05
# A champion gives no verdict on a model that it does not know. So a challenger that knows the models of this
# share more of the cars may be worse by this larger share.
NEWLY_KNOWN_SHARE, MOST_WORSE_IF_BROADER = 0.1, 0.25
# Daily re-levelling corrects a level that is off by up to this much in log price. Only the rest counts as
# error.
FOLLOWED_LEVEL = 0.2


@dataclass(frozen=True)
class Contest:
    # Fitted on everything, unless it lost on held-out listings.
    model: PriceModel
    promoted: bool
    decision: str
    # On each of `accuracy.BASES` that there are cars for.
    errors: dict[str, float]


def contest(listings: pd.DataFrame, today: dt.date, unit: Unit, champion: PriceModel | None) -> Contest:
    """Train a challenger on a history's listings, and judge it against the champion."""
    cars = observations(listings)
    held_out = _newest_unseen(cars, champion)
    if held_out.empty:
        model = with_later_margins(train(listings, today, unit), champion, listings)
        # Both estimate each car by a fold that never saw it.
        promoted, decision = _decide(model, champion, cars, "by grouped cross-validation on")
        recent = cars[days_before(cars["first_seen"].max().date(), cars) <= RECENT_DAYS]
        recent = recent.sample(min(len(recent), MOST_HELD_OUT), random_state=0)
        errors = _accuracy_figures(model, champion, recent, "")
        # The model's own errors are of all its cars, so the champion's on the recent ones would not compare.
        errors = {name: figure for name, figure in errors.items() if "verdict_" in name}
        return Contest(model, promoted, decision, errors | model.errors)

    earlier = listings[~listings["car"].isin(held_out["car"])]
    challenger = train(earlier, observations(earlier)["first_seen"].max().date(), unit)
    promoted, decision = _decide(challenger, champion, held_out, "on the newest")
    model = challenger
    if promoted:
        model = with_later_margins(train(listings, today, unit), champion or challenger, listings)
    return Contest(
        model, promoted, decision, model.errors | _accuracy_figures(challenger, champion, held_out, "later_")
    )


def _accuracy_figures(
    model: PriceModel, champion: PriceModel | None, cars: pd.DataFrame, prefix: str
) -> dict[str, float]:
    """The errors on all of the cars, and on those that get a verdict.

    Beside them, under names that begin with CHAMPION, are the champion's errors on those very cars.
    """
    rated = {"": _rated(model, cars)} | ({CHAMPION: _rated(champion, cars)} if champion else {})
    errors: dict[str, float] = {}
    for which, rows in {"": cars["price"] > 0, "verdict_": rated[""]["doubt"].isna()}.items():
        for whose, answers in rated.items():
            figures = accuracy(
                cars["price"][rows], *(answers[name][rows] for name in ("fair_price", "low", "high"))
            )
            errors |= {whose + prefix + which + name: figure for name, figure in figures.items()}
    return errors


def with_later_margins(model: PriceModel, earlier: PriceModel | None, listings: pd.DataFrame) -> PriceModel:
    """Give the model any widening of the margins that an earlier model needed on later listings.

    Listings that come after training often stray further than cross-validation suggests.
    """
    if earlier is None:
        return model
    recent = listings[days_before(model.trained_through, listings) <= RECENT_DAYS]
    later = recalibrate(earlier, recent, earlier.estimate(recent), model.trained_through)
    return replace(model, calibration=model.calibration.stretched(max(later.stretch, 1.0)))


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


def _errors(rated: pd.DataFrame, cars: pd.DataFrame) -> np.ndarray:
    """Return absolute log errors around each week's own level, which daily re-levelling would follow."""
    gaps = np.log(rated["fair_price"] / cars["price"])
    weeks = (cars["first_seen"].max() - cars["first_seen"]).dt.days // 7
    levels = gaps.groupby(weeks).transform("median").clip(-FOLLOWED_LEVEL, FOLLOWED_LEVEL)
    return (gaps - levels).abs().clip(upper=ERROR_CAP).to_numpy()


def _decide(
    challenger: PriceModel, champion: PriceModel | None, cars: pd.DataFrame, basis: str
) -> tuple[bool, str]:
    if champion is None:
        return True, "there was no usable model to compare it with"
    rated = [_rated(model, cars) for model in (challenger, champion)]
    new, old = (_errors(each, cars) for each in rated)
    unknown, was_unknown = ((each["doubt"] == Doubt.UNKNOWN_MODEL).sum() for each in rated)
    allowed = min(ALLOWED_STANDARD_ERRORS * np.std(new - old) / np.sqrt(len(cars)), MOST_WORSE * old.mean())
    figures = f"its mean log error is {new.mean():.2%} and the champion's {old.mean():.2%}"
    decision = f"{figures}, {basis} {len(cars):,} cars"
    if was_unknown - unknown >= NEWLY_KNOWN_SHARE * len(cars):
        allowed = MOST_WORSE_IF_BROADER * old.mean()
        decision += f", and it knows the model of {was_unknown - unknown:,} more of them"
    return bool(new.mean() - old.mean() <= allowed), decision
