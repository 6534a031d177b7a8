"""The `spells` table: each car's time on the market, as the survival curves count it."""

import numpy as np
import pandas as pd

from forecourt.analysis.depreciation import age_when_first_seen
from forecourt.dictionary import TEXT
from forecourt.display.phrases import count
from forecourt.display.tables import with_notes
from forecourt.history.record import History, Status
from forecourt.liquidity.days import dates_of, start_bounds
from forecourt.liquidity.price_steps import first_prices, price_steps
from forecourt.liquidity.price_to_value import fair_on_arrival
from forecourt.liquidity.spells import has_dated_exit, spells
from forecourt.listings.arrays import is_among
from forecourt.pricing.model import PriceModel
from forecourt.pricing.segment import segment

FACTS = (
    *("car", "key", "id", "site", "make", "model", "family", "version", "year", "mileage", "fuel", "gearbox"),
    *("body", "drive", "engine_cc", "power_hp", "seller", "location"),
)
ON_OFFER, UNCONFIRMED = "still on offer", "its exit is not yet confirmed"
EXPIRED, HIDDEN = "its advert expired", "an outage hides when its advert was due to expire"
UNDATED = "its source misses cars, so no exit can be dated"


def spell_table(history: History, selected: pd.Series, model: PriceModel | None) -> pd.DataFrame:
    listings, timed = history.listings, spells(history).cars
    times = pd.concat([timed, _undated(listings, timed["car"])]).sort_index()
    notes = _left_out(listings[["car", "last_seen", "excluded", "watched"]][selected], times["car"])
    times = times[selected[times.index]]
    if times.empty:
        return with_notes(pd.DataFrame(), notes)
    if undated := (~times.index.isin(timed.index)).sum():
        notes.append(f"{count(undated, 'spell')} can give no survival curve, being censored as {UNDATED!r}.")

    cars = times["car"]
    first, last = _first_and_last_adverts(history, cars)
    fair = fair_on_arrival(history, model, pd.Index(first["label"])).to_numpy() if model else np.nan
    earliest, latest = start_bounds(first)
    has_left = (last["status"] == Status.GONE) & times.index.isin(timed.index)
    table = listings.loc[times.index, list(FACTS)].assign(
        segment=segment(listings),
        age=age_when_first_seen(first).clip(lower=0).round(2),
        adverts=listings["key"].groupby(listings["car"], sort=False).transform("size"),
        **times[["start", "start_known", "entry", "duration"]],
        start_seen=times["start_known"] & first["absent_before"].notna(),
        start_earliest=dates_of(np.where(times["start_known"], earliest, np.nan)),
        start_latest=dates_of(latest),
        first_seen=first["first_seen"],
        last_seen=last["last_seen"],
        event=times["gone"],
        censored=_why_censored(times, last).mask(~times.index.isin(timed.index), UNDATED),
        exit_earliest=(last["last_seen"] + pd.Timedelta(days=1)).where(has_left),
        exit_latest=last["absent_since"].where(has_left),
        first_price=first["first_price"],
        last_price=last["price"],
        first_fair_price=np.round(fair),
        price_to_value=(first["first_price"] / fair).round(4),
    )
    return with_notes(table.join(_changes(history), on="car").fillna({"cuts": 0, "rises": 0}), notes)


def _first_and_last_adverts(history: History, cars: pd.Series) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return each car's first and last plausible advert, both indexed like `cars`.

    The first advert's `label` is its own index in `history.listings`.
    """
    listings = history.listings.assign(first_price=first_prices(history), label=history.listings.index)
    car, is_usable = pd.factorize(listings["car"])[0], listings["excluded"].isna().to_numpy()
    own = car[listings.index.get_indexer(cars.index)]

    def foremost(order: np.ndarray, columns: list[str]) -> pd.DataFrame:
        order = order[is_usable[order]]
        distinct, firsts = np.unique(car[order], return_index=True)
        return listings[columns].take(order[firsts][distinct.searchsorted(own)]).set_axis(cars.index)

    earliest_first = np.lexsort([listings["car"] != listings["key"], listings["first_seen"]])
    latest_first = np.lexsort([listings["status"] != Status.GONE, listings["last_seen"]])[::-1]
    return (
        foremost(
            earliest_first, ["label", "first_seen", "absent_before", "posted", "year", "month", "first_price"]
        ),
        foremost(latest_first, ["status", "censored", "last_seen", "absent_since", "price"]),
    )


def _undated(listings: pd.DataFrame, timed: pd.Series) -> pd.DataFrame:
    """Make spells for the cars whose source misses adverts so often that no exit can be dated.

    Each runs from the car's first sighting to its last, and has the columns of `Spells.cars`.
    """
    adverts = listings[listings["watched"] & listings["excluded"].isna() & ~has_dated_exit(listings)]
    adverts = adverts[~is_among(adverts["car"], timed)].sort_values("last_seen", kind="stable")
    start = adverts.groupby("car")["first_seen"].transform("min")
    times = adverts[["car"]].assign(
        gone=False, expired=False, cut_short=False, start_known=False, start=start, entry=0.0
    )
    times = times.assign(duration=(adverts["last_seen"] - start).dt.days).drop_duplicates("car", keep="last")
    return times[times["duration"] > 0]


def _why_censored(times: pd.DataFrame, last: pd.DataFrame) -> pd.Series:
    reasons = {HIDDEN: times["cut_short"], EXPIRED: times["expired"], ON_OFFER: last["status"] == Status.LIVE}
    first_true = np.select(list(reasons.values()), range(len(reasons)), len(reasons))
    reason = pd.Series(pd.array([*reasons, UNCONFIRMED], TEXT).take(first_true), times.index)
    return last["censored"].fillna(reason).mask(times["gone"])


def _changes(history: History) -> pd.DataFrame:
    steps = price_steps(history).reset_index(drop=True)
    is_cut = steps["change_pct"] < 0
    changes = steps.assign(cuts=is_cut, rises=~is_cut, first_cut=steps["date"].where(is_cut))
    return changes.groupby("car", sort=False).agg({"cuts": "sum", "rises": "sum", "first_cut": "min"})


def _left_out(listings: pd.DataFrame, with_spell: pd.Series) -> list[str]:
    rest = listings[~is_among(listings["car"], with_spell)].sort_values("last_seen", kind="stable")
    rest = rest.drop_duplicates("car", keep="last")
    is_plausible = rest["excluded"].isna()
    counts = {
        "excluded as implausible": (~is_plausible).sum(),
        "never looked for again, which takes complete snapshots of several days": (
            is_plausible & ~rest["watched"]
        ).sum(),
        "seen too briefly or too lately to have a day at risk": (is_plausible & rest["watched"]).sum(),
    }
    reasons = "; ".join(f"{number:,} {reason}" for reason, number in counts.items() if number)
    return [f"Cars without a spell: {reasons}."] if reasons else []
