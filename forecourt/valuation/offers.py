"""What a buyer might offer, from the cuts that such adverts made."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from forecourt.display.phrases import chance
from forecourt.history.record import has_left
from forecourt.liquidity.cuts import CUT_DAYS
from forecourt.listings.record import TEXT
from forecourt.pricing.rating import Rating
from forecourt.valuation.valuer import Valuer

OFFER_COLUMNS = ("opening_offer", "walk_away", "offer_grounds")
NO_SALE_PRICES = "Offers rest on the cuts that adverts made: Forecourt sees no sale prices."


class _Advert(NamedTuple):
    price: float
    rating: str
    fair_price: float
    low: float
    high_from: float
    cut_14d: float
    gone_first_14d: float
    usual_cut: float
    deep_cut: float


def offers(valuer: Valuer, valued: pd.DataFrame) -> pd.DataFrame:
    """OFFER_COLUMNS for the cars on offer that have a price and a verdict."""
    cars = valued[valued["score"].notna() & ~has_left(valued)]
    usual, deep = valuer.models.hazard.cut_depths(cars, valuer.context, valuer.day).T
    adverts = cars.assign(usual_cut=usual, deep_cut=deep)[list(_Advert._fields)].to_numpy(object)
    table = pd.DataFrame([_offer(_Advert(*fields)) for fields in adverts], cars.index, list(OFFER_COLUMNS))
    return table.astype(dict(zip(OFFER_COLUMNS, (float, float, TEXT), strict=True))).reindex(valued.index)


def _offer(car: _Advert) -> tuple[float, float, str]:
    if car.rating == Rating.SUSPICIOUSLY_LOW:
        return np.nan, np.nan, "Find out why it is so cheap before you offer anything."
    is_dear = car.price >= car.high_from
    walk_away = _round_down(math.nextafter(car.high_from, 0), car.low) if is_dear else car.price
    limit = (
        "Pay no more than the top of the fair band"
        if is_dear
        else "The price asked is no reason to walk away"
    )
    if math.isnan(car.cut_14d):
        return (
            np.nan,
            walk_away,
            f"{limit}. There is no opening offer until the history shows how sellers cut.",
        )

    is_cheap = car.rating in (Rating.GREAT, Rating.GOOD)
    can_wait = car.cut_14d > car.gone_first_14d
    if can_wait and not is_cheap:
        # Waiting would probably bring the usual cut, so there is no need to pay more than that leaves.
        after_cut = max(
            _round_down(car.price * (1 - car.usual_cut), car.low), _round_down(car.fair_price, car.low)
        )
        if after_cut < walk_away:
            walk_away, limit = after_cut, "Pay no more than a usual cut would leave"
    # A deep cut is too much to ask of a cheap car that somebody else will probably take.
    asked_off = car.usual_cut if is_cheap and not can_wait else car.deep_cut
    opening = min(car.price * (1 - asked_off), walk_away * (1 - car.usual_cut))
    opening = min(_round_down(opening, car.low), walk_away)
    if walk_away < car.price * (1 - car.deep_cut):
        limit += ", though few sellers come down so far"
    elif opening == car.price:
        limit = "It already asks less than nearly all such cars"
    grounds = (
        f"{'You can afford to wait' if can_wait else 'Do not count on a cut'}: the chance of one within"
        f" {CUT_DAYS} days is {chance(car.cut_14d)},"
        f" against {chance(car.gone_first_14d)} that the car goes first."
        f" Of such adverts that were cut, half came down {car.usual_cut:.1%} or more,"
        f" and a quarter {car.deep_cut:.1%} or more. {limit}."
    )
    return opening, walk_away, grounds


def _round_down(price: float, lowest: float) -> float:
    """As an offer is spoken, to 5,250 or 12,300; but never below `lowest`."""
    unit = 10.0 ** (math.floor(math.log10(price)) - 2)
    step = 5 * unit if price >= 500 * unit else unit
    return max(math.floor(price / step), math.ceil(lowest / step)) * step
