"""The `accuracy` table: what was said of new adverts on their first day, against what happened."""

import numpy as np
import pandas as pd

from forecourt.display.tables import with_notes
from forecourt.history.record import History
from forecourt.liquidity.backtest import scores, went_within
from forecourt.liquidity.cuts import CUT_DAYS, first_cuts, sees_cuts
from forecourt.liquidity.days import day_number, day_numbers
from forecourt.liquidity.hazard import GONE_COLUMNS
from forecourt.liquidity.past_prices import PastPrices
from forecourt.liquidity.spells import observation_window, stays
from forecourt.pricing.accuracy import accuracy
from forecourt.pricing.index import week_of
from forecourt.pricing.observations import found_in_place
from forecourt.pricing.rating import Rating

NO_RECORD = (
    "No new advert has been valued on its first day yet. The record starts on the first day after a model is "
    "trained; for past days, import them with --replay."
)


def accuracy_table(history: History, selected: pd.Series, forecasts: pd.DataFrame) -> pd.DataFrame:
    """Score the stored forecasts by week and model version. Each forecast has its listing's `key`."""
    said = _of_new_cars(history.listings, selected, forecasts)
    if said.empty:
        return with_notes(pd.DataFrame(), [NO_RECORD])
    said = said.join(_outcomes(history, said))
    rows = []
    for (week, version), own in said.groupby([week_of(said["date"]), "version"]):
        judged = own[own["rating"].isin(list(Rating))]
        row = {"week": week, "version": version, "adverts": len(own), "last_day": own["date"].max()}
        row |= accuracy(*(judged[name] for name in ("price", "fair_price", "low", "high")))
        for days, odds in GONE_COLUMNS.items():
            row |= {f"{name}_{days}d": figure for name, figure in _scores(own, odds, "gone").items()}
        cuts = _scores(own, f"cut_{CUT_DAYS}d", "share")
        rows.append(row | {f"cut_{name}_{CUT_DAYS}d": figure for name, figure in cuts.items()})
    return pd.DataFrame(rows)


def _of_new_cars(listings: pd.DataFrame, selected: pd.Series, forecasts: pd.DataFrame) -> pd.DataFrame:
    """Keep the forecasts for selected cars that were really new, indexed like `listings`.

    A forecast is dropped if its advert's first day or first price has since been corrected.
    """
    said = forecasts.set_axis(pd.Index(listings["key"]).get_indexer(forecasts["key"]))
    adverts = listings[["first_seen", "first_price", "watched", "absent_before", "car", "key"]].take(
        said.index
    )
    stands = (said["date"].to_numpy() == adverts["first_seen"]) & (
        said["price"].to_numpy() == adverts["first_price"]
    )
    is_new = (adverts["car"] == adverts["key"]) & (found_in_place(adverts) <= 0)
    return said[stands.to_numpy() & is_new.to_numpy() & selected.to_numpy()[said.index]]


def _outcomes(history: History, said: pd.DataFrame) -> pd.DataFrame:
    """Return what happened, with a column such as `was_gone_7d` for each of the odds.

    A value is 1, 0, or NaN while the outcome is still open.
    """
    window, day = observation_window(history.listings, history.looked_days), day_numbers(said, "date")
    watched = stays(history.listings, window, window.began, window.settled).adverts
    fates = watched.reindex(said.index).fillna({"gone": False, "expired": False})
    outcomes = {odds: went_within(fates, day, days) for days, odds in GONE_COLUMNS.items()}

    rows, price = said.index.to_numpy(), said["price"].to_numpy()
    wait = first_cuts(PastPrices(history), rows, day, price, window.latest)[0]
    looked = [day_number(look) for look in history.looked_days]
    is_known = sees_cuts(looked, day) & (day + CUT_DAYS <= window.latest) & fates["settled"].notna()
    outcomes[f"cut_{CUT_DAYS}d"] = np.where(is_known, np.isfinite(wait), np.nan)
    return pd.DataFrame(outcomes, said.index).add_prefix("was_")


def _scores(said: pd.DataFrame, odds: str, share_name: str) -> dict[str, float]:
    known = said.dropna(subset=[odds, f"was_{odds}"])
    if known.empty:
        return {}
    return scores(known[f"was_{odds}"].to_numpy(bool), known[odds].to_numpy(), share_name)
