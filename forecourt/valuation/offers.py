"""What a buyer might offer, from the cuts that such adverts made.

A usual cut is the median of the cuts made within CUT_DAYS, and a deep cut is their upper quartile.
"""

import math
from typing import NamedTuple

import numpy as np

from forecourt.display.phrases import chance, count
from forecourt.history.record import has_left
from forecourt.liquidity.cuts import CUT_DAYS
from forecourt.liquidity.features import price_gap
from forecourt.listings.arrays import Columns, is_known, numbers, objects, texts
from forecourt.pricing.rating import Rating, spoken_step
from forecourt.valuation.deals import GOOD_RATINGS
from forecourt.valuation.valuer import Valued

NO_SALE_PRICES = "Offers rest on the cuts that adverts made: Forecourt sees no sale prices."
NO_CUTS = "There is no opening offer until the history shows how sellers cut."
# Waiting may pay from the first chance of a cut. From the second, the buyer should count on the cut.
CHANCE_WORTH_WAITING, PROBABLE_CHANCE = 0.25, 0.5
# The odds count an advert's expiry, which is no sign of demand. From this chance of it, the buyer is told.
NOTABLE_EXPIRY_CHANCE = 0.1


class _Advert(NamedTuple):
    price: float
    rating: str
    fair_price: float
    great_from: float
    fair_from: float
    high_from: float
    cut_14d: float
    gone_first_14d: float
    usual_cut: float
    deep_cut: float
    # NaN unless the advert may well expire within CUT_DAYS.
    days_to_expiry: float


def offers(valued: Valued) -> Columns:
    """Return `opening_offer`, `walk_away` and `offer_grounds`, for the cars on offer that have a verdict."""
    cars, outlook = valued.cars, valued.outlook
    known = {"rating": texts(cars, "rating"), "usual_cut": outlook.usual_cut, "deep_cut": outlook.deep_cut}
    known["days_to_expiry"] = _days_to_likely_expiry(valued)
    columns = (known[name] if name in known else numbers(cars, name) for name in _Advert._fields)
    adverts = map(_Advert, *(column.tolist() for column in columns))
    is_offered = is_known(cars, "score") & ~has_left(cars)
    made = [
        _offer(advert) if offered else (np.nan, np.nan, None)
        for advert, offered in zip(adverts, is_offered.tolist(), strict=True)
    ]
    opening, walk_away, grounds = ([offer[part] for offer in made] for part in range(3))
    return {
        "opening_offer": np.array(opening),
        "walk_away": np.array(walk_away),
        "offer_grounds": objects(grounds),
    }


def _days_to_likely_expiry(valued: Valued) -> np.ndarray:
    if (forecast := valued.outlook.forecast) is None:
        return np.full(len(valued.cars), np.nan)
    is_likely = forecast.expiry_chance(price_gap(valued.cars)) >= NOTABLE_EXPIRY_CHANCE
    return np.where(is_likely & (forecast.wait <= CUT_DAYS), forecast.wait, np.nan)


def _offer(car: _Advert) -> tuple[float, float, str]:
    """Return the opening offer, the price above which to walk away, and the grounds for both.

    The buyer pays no more than the price asked, nor than the top of the fair band. If a cut is probable, the
    limit is what a usual cut would leave, unless that is under the fair price.

    The opening offer is a deep cut off the price asked, and leaves room for a usual cut below the limit.
    Neither figure is ever a price that would be rated suspiciously low.
    """
    if car.rating == Rating.SUSPICIOUSLY_LOW:
        return np.nan, np.nan, "Find out why it is so cheap before you offer anything."
    is_dear = car.price >= car.high_from
    walk_away, limit = car.price, "The asking price is fine to pay"
    if is_dear:
        walk_away = _as_spoken(math.nextafter(car.high_from, 0), car.fair_from)
        limit = "Pay no more than the top of the fair band"
    if math.isnan(car.usual_cut):
        return np.nan, walk_away, f"{limit}. {NO_CUTS}"

    after_cut = _as_spoken(car.price * (1 - car.usual_cut), car.great_from)
    if car.cut_14d >= PROBABLE_CHANCE and car.fair_price <= after_cut < walk_away:
        walk_away, limit = after_cut, "Pay no more than its probable cut would leave"
    may_go = car.gone_first_14d > car.cut_14d
    # A deep cut is too much to ask of a cheap car that somebody else may take.
    asked_off = car.usual_cut if may_go and car.rating in GOOD_RATINGS else car.deep_cut
    opening = min(car.price * (1 - asked_off), walk_away * (1 - car.usual_cut))
    depths = (
        f"When such sellers cut, they usually take off {car.usual_cut:.1%},"
        f" and one in four takes off {car.deep_cut:.1%} or more."
    )
    grounds = " ".join(filter(None, [_what_to_do(car, walk_away, may_go), f"{limit}.", depths]))
    return min(_as_spoken(opening, car.great_from), walk_away), walk_away, grounds


def _what_to_do(car: _Advert, walk_away: float, may_go: bool) -> str | None:
    """Return the advice that comes before the figures: walk away, wait, or offer now."""
    if walk_away < car.price * (1 - car.deep_cut):
        return "Be ready to walk away: few sellers come down far enough."
    if math.isnan(car.cut_14d):
        return None
    advice = (
        "Waiting may pay"
        if car.cut_14d >= CHANCE_WORTH_WAITING and not may_go
        else "If you want it, offer now"
    )
    odds = (
        f"{advice}: the chance of a cut within {CUT_DAYS} days is {chance(car.cut_14d)},"
        f" and that of the car going first {chance(car.gone_first_14d)}."
    )
    if math.isnan(car.days_to_expiry):
        return odds
    return f"{odds} That includes its advert simply expiring, in {count(int(car.days_to_expiry), 'day')}."


def _as_spoken(price: float, lowest: float) -> float:
    """Round down to a price that people say, such as 5,250 or 12,300, but never below `lowest`."""
    step = float(spoken_step(price))
    return max(math.floor(price / step) * step, lowest)
