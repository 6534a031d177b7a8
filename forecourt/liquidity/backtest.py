"""How well the odds would have done: trained up to a cut-off, and scored on the days after it."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from forecourt.liquidity.cuts import CUT_DAYS, CutModel, next_cuts, sees_cuts
from forecourt.liquidity.features import price_gap
from forecourt.liquidity.forecast import Forecaster
from forecourt.liquidity.landmarks import Past
from forecourt.liquidity.spells import resolves

# It is only a measurement, and gets by with fewer folds than the model that answers.
FOLDS = 2
# Odds fail if their mean is further than this from what happened. They also fail if their AUC is under this
# and their differences between cars do harm: see `why_failed`.
WIDEST_GAP, LEAST_AUC = 0.07, 0.55
# A limit must be missed by this many standard errors, so that a small market's odds do not come and go by
# chance.
STANDARD_ERRORS = 1.64


def backtest(past: Past, horizons: Sequence[int]) -> dict[str, float]:
    """Return figures such as `auc_7d` and `cut_auc_14d`, for each horizon that fits twice into the history.

    The fair prices are today's, carried back to each day.
    """
    window = past.window
    horizons = [
        days
        for days in horizons
        if 2 * days <= window.settled - window.began and resolves(window.interval, days)
    ]
    if not horizons:
        return {}
    cut_off = past.last_look_by(window.settled - horizons[-1])
    known, live = past.stays_until(cut_off), past.live_on(cut_off)
    forecaster = Forecaster.fit(past.sample(known), known.expiry_ages, cut_off, FOLDS)
    if forecaster is None:
        return {}
    forecast = forecaster.forecast(live.cars, live.days, live.columns)
    errors: dict[str, float] = {}
    for days in horizons:
        went, guess = (
            went_within(live.outcomes, cut_off, days),
            forecast.gone_within(days, price_gap(live.cars)),
        )
        scored = _ranked_scores(went[went >= 0] > 0, guess[went >= 0], "gone")
        errors |= {f"{name}_{days}d": figure for name, figure in scored.items()}
    is_testable = CUT_DAYS in horizons and sees_cuts(past.looked, cut_off)
    if is_testable and (cuts := CutModel.fit(past, known, cut_off)):
        guess, wait = cuts.chance(live.cars, live.days, live.columns), next_cuts(past, live, window.latest)[0]
        scored = _ranked_scores(np.isfinite(wait)[guess >= 0], guess[guess >= 0], "share")
        errors |= {f"cut_{name}_{CUT_DAYS}d": figure for name, figure in scored.items()}
    return errors


def went_within(fates: pd.DataFrame, day: int | np.ndarray, days: int) -> np.ndarray:
    """Return 1 where the car left within `days` of `day`, 0 where it did not, and NaN where it is unknown.

    `fates` are rows of `Stays.adverts`.
    """
    days_left = fates["car_end"].to_numpy(float) - day
    left = fates["gone"].to_numpy(bool) | fates["expired"].to_numpy(bool)
    # An outcome counts only once its whole horizon is settled. Otherwise the cars that left early would be
    # counted, and those still waiting would not.
    is_known = (left | (days_left >= days)) & (fates["settled"].to_numpy(float) >= day + days)
    return np.where(is_known, (days_left <= days) & left, np.nan)


def why_failed(errors: Mapping[str, float], days: int, of_cuts: bool = False) -> str | None:
    """Say how that horizon's odds failed their backtest, or return None.

    A horizon that was not tested is judged by the longest shorter one that was.
    """
    prefix, share, event = ("cut_", "share", "were cut") if of_cuts else ("", "gone", "went")
    tested = [horizon for horizon in range(days + 1) if f"{prefix}auc_{horizon}d" in errors]
    if not tested:
        return None
    count, happened, predicted, auc, brier = (
        errors[f"{prefix}{name}_{tested[-1]}d"] for name in ("listings", share, "predicted", "auc", "brier")
    )
    spread = count * happened * (1 - happened)
    if abs(predicted - happened) > WIDEST_GAP + STANDARD_ERRORS * np.sqrt(spread) / count:
        return f"{happened:.0%} of cars {event} within {tested[-1]} days, against {predicted:.0%} foretold"
    # Where cars go at random, giving all of them the same odds is right, although its AUC is a half. So a low
    # AUC fails only if the Brier score is also worse than it would be with the mean odds for every car.
    harm = brier - (predicted - happened) ** 2 - happened * (1 - happened)
    if auc + STANDARD_ERRORS / np.sqrt(12 * spread) < LEAST_AUC and harm > WIDEST_GAP**2:
        return (
            f"they told which cars {event} within {tested[-1]} days hardly better than chance (AUC {auc:.2f})"
        )
    return None


def scores(happened: np.ndarray, guess: np.ndarray, share_name: str) -> dict[str, float]:
    """Return the count, the share that happened, the mean odds, the AUC and the Brier score.

    There is no AUC if all the outcomes are the same.
    """
    figures = {"listings": len(happened), share_name: happened.mean(), "predicted": guess.mean()}
    if happened.any() and not happened.all():
        # It is slow to import, and a valuation has no use for it.
        from sklearn.metrics import roc_auc_score

        figures["auc"] = roc_auc_score(happened, guess)
    figures["brier"] = np.mean((guess - happened) ** 2)
    return {name: round(float(figure), 4) for name, figure in figures.items()}


def _ranked_scores(happened: np.ndarray, guess: np.ndarray, share_name: str) -> dict[str, float]:
    return {} if happened.all() or not happened.any() else scores(happened, guess, share_name)
