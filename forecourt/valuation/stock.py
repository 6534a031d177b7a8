"""A dealer's stock against the market, and what to do about each car."""

import datetime as dt
import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from forecourt.display.phrases import car_name
from forecourt.history.advert import AskedPrice
from forecourt.history.matching import Likeness
from forecourt.history.record import days_on_market, start_known
from forecourt.listings.arrays import Cars, Columns, is_known, numbers, objects, records, texts
from forecourt.pricing.rating import Doubt
from forecourt.valuation.advice import LEAST_STEP, REST_DAYS, Action, Adviser, StockCar, Terms
from forecourt.valuation.answer import Answer
from forecourt.valuation.answering import Answered
from forecourt.valuation.cars import Identified
from forecourt.valuation.standing import standing
from forecourt.valuation.valuer import Valued, Valuer, sure_price

# With fewer rivals than this, their prices are no evidence against the fair price.
FEWEST_RIVALS = 5
# The doubts that the dealer can remove by mending the row.
_SLIPS = (Doubt.NO_YEAR, Doubt.ODD_YEAR, Doubt.NO_MILEAGE, Doubt.ODD_MILEAGE, Doubt.ODD_PRICE)


@dataclass(frozen=True, slots=True)
class StockLine:
    """A row of the dictionary's table `stock`."""

    answer: Answer
    # The id that the dealer gave it, and its row in the file.
    given_id: str | None
    row: int

    action: str | None
    suggested_price: float | None
    reason: str
    suggested_days: float | None
    suggested_days_low: float | None
    suggested_days_high: float | None

    rivals: float | None
    price_rank: float | None
    value_rank: float | None
    cheapest_rival: float | None
    median_rival: float | None
    price_to_value: float | None
    days_supply: float | None
    days_in_stock: float | None
    margin: float | None
    suggested_margin: float | None

    @property
    def needs_mending(self) -> bool:
        return bool(self.answer.problem) or self.answer.doubt in _SLIPS

    @property
    def name(self) -> str:
        """The stock number and the car, such as 'K-2401, 2018 Kia Ceed'."""
        return ", ".join(filter(None, [self.given_id, car_name(self.answer.car)]))


def review(
    answered: Answered,
    asked: Iterable[AskedPrice],
    terms: Terms,
    currency: str,
) -> list[StockLine]:
    """Advise on each car. `asked` has the prices that the cars' own adverts have asked, oldest first."""
    valuer, valued, cars = answered.valuer, answered.valued.cars, [each.car for each in answered.answers]
    own_cars = set().union(*(each.stored_cars(Likeness.SAME) for each in answered.identified))
    among = standing(valued, valuer.pool, own_cars)
    with np.errstate(divide="ignore", invalid="ignore"):
        dearer_rivals = 1 - (among["price_rank"] - 1) / among["rivals"]
    known = _days_stood(valued) | _price_moves(answered, asked)
    known["dearer_rivals"] = np.where(among["rivals"] >= FEWEST_RIVALS, dearer_rivals, np.nan)

    advice = advise(valuer, answered.valued, known, terms, currency)
    for place, car in enumerate(answered.identified):
        if advice["action"][place] and (last_seen := _advert_left(car, valuer.day)):
            advice["action"][place], advice["suggested_price"][place] = Action.ASK.value, np.nan
            advice["reason"][place] = f"Its advert was last seen on {last_seen}: has the car been sold?"
    price, cost = numbers(valued, "price"), numbers(valued, "cost")
    columns = advice | among | answered.valued.days_at(advice["suggested_price"])
    columns |= {
        "price_to_value": (price / sure_price(valued)).round(3),
        "days_supply": np.round([valuer.context.days_supply(car.model_key) for car in cars]),
        "days_in_stock": known["days_in_stock"],
        "margin": price - cost,
        "suggested_margin": advice["suggested_price"] - cost,
    }
    given = [each.given for each in answered.identified]
    ids, rows = [car.stated.get("id") for car in given], [car.row for car in given]
    return records(StockLine, columns, answer=answered.answers, given_id=ids, row=rows)


def advise(valuer: Valuer, valued: Valued, known: Columns, terms: Terms, currency: str) -> Columns:
    """Return `action`, `suggested_price` and `reason`. `known` has the StockCar fields that the cars lack."""
    adviser = Adviser(terms, valuer.models.hazard.cut_effect.slope, valuer.context.endings, currency)
    cars = valued.cars
    known = known | {"rating": texts(cars, "rating"), "days_to_buyer": valued.days_to_buyer()}
    fields = (known[name] if name in known else numbers(cars, name) for name in StockCar._fields)
    stock = map(StockCar, *(column.tolist() for column in fields))
    rows: list[tuple[str | None, float, str]] = []
    for car, doubt in zip(stock, texts(cars, "doubt"), strict=True):
        if doubt:
            rows.append((None, math.nan, f"There is no advice without a verdict: {doubt}."))
        elif car.rating is None:
            rows.append((None, *adviser.first_price(car, valuer.list_price(car.fair_price))))
        else:
            action, price, reason = adviser.advise(car)
            rows.append((action.value, price, reason))
    actions, prices, reasons = ([row[column] for row in rows] for column in range(3))
    return {
        "action": objects(actions),
        "suggested_price": np.array(prices, float),
        "reason": objects(reasons),
    }


def urgency(line: StockLine) -> tuple[int, float, float]:
    """Return a sort key that puts cuts first, then rises, questions, rows to mend, holds and the rest.

    Within each kind, large changes come first, and then old stock.
    """
    action, price = line.action, line.answer.price
    tasks = [
        action == Action.CUT,
        action == Action.RAISE,
        action == Action.ASK,
        line.needs_mending,
        action == Action.HOLD,
        True,
    ]
    change = -abs(line.suggested_price - price) if line.suggested_price and price else math.inf
    return tasks.index(True), change, math.inf if line.days_in_stock is None else -line.days_in_stock


def surely_unsold_on(listed_on: dt.date, days_in_stock: float | None) -> dt.date:
    """Return the last day on which a car in a stock list was surely unsold.

    A list may lag a week behind a sale, so that is a week before the list's day. It is never before the car
    came in, since an advert that left earlier was the previous owner's.
    """
    return listed_on - dt.timedelta(
        days=REST_DAYS if days_in_stock is None else min(days_in_stock, REST_DAYS)
    )


def _advert_left(car: Identified, today: dt.date) -> dt.date | None:
    """The day on which a car's advert was last seen, if it may have left because the car was sold."""
    same = [match for match in car.matches if match.likeness == Likeness.SAME]
    if not same or not all(match.has_left for match in same):
        return None
    unsold_on = car.given.unsold_on or surely_unsold_on(today, car.car["days_in_stock"])
    last_seen = max(match.last_seen for match in same)
    return last_seen if last_seen >= unsold_on else None


def _days_stood(cars: Cars) -> Columns:
    """Return each car's `days_in_stock` and `days_at_most`. The dealer's days outrank the advert's."""
    # An undated advert seen in a sample says nothing of how long it has stood.
    is_timed = is_known(cars, "key") & ((numbers(cars, "watched") > 0) | is_known(cars, "posted"))
    advertised, stated = np.where(is_timed, days_on_market(cars), np.nan), numbers(cars, "days_in_stock")
    days = np.where(np.isnan(stated), advertised, stated)
    is_dated = ~np.isnan(stated) | (is_timed & start_known(cars))
    return {"days_in_stock": days, "days_at_most": np.where(is_dated, np.fmax(days, advertised), np.nan)}


def _price_moves(answered: Answered, asked: Iterable[AskedPrice]) -> Columns:
    """Return whether each car was ever cut, and whether it was cut or raised in the last REST_DAYS.

    A price in the sheet that the advert does not yet show counts as a change made today.
    """
    cars, rest_began = answered.valued.cars, answered.valuer.day - dt.timedelta(days=REST_DAYS)
    earlier: dict[int, float] = {}
    for step in asked:
        if step.listing not in earlier or step.date <= rest_began:
            earlier[step.listing] = step.price
    a_week_ago = [earlier.get(each.advert.number) if each.advert else None for each in answered.answers]
    price = numbers(cars, "price")
    move = price / np.array(a_week_ago, float) - 1
    advert_was_cut = numbers(cars, "lowest_price") < numbers(cars, "first_price")
    # A sheet's `repriced` date does not say which way the price moved, so it counts as both.
    is_stated = numbers(cars, "days_at_price") < REST_DAYS
    return {
        "was_cut": advert_was_cut | (price < numbers(cars, "highest_price")),
        "just_cut": (move < -LEAST_STEP / 2) | is_stated,
        "just_raised": (move > LEAST_STEP / 2) | is_stated,
    }
