"""Whether a dealer should cut, hold or raise one car's price today.

A car's days in stock set a corridor within its range. Within it, the price to aim for is the one that leaves
most after the cost of waiting. That aim does not depend on the price asked, so following it does not move it.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from forecourt.display.phrases import count, money, percent
from forecourt.errors import ForecourtError
from forecourt.pricing.endings import Endings
from forecourt.pricing.rating import Rating, is_wide
from forecourt.valuation.charges import Charge

LONGEST_TARGET = 365
# Unless the dealer names a target, it is the market's own turn, within these days.
USUAL_TARGETS = (30, 90)
# Of the fair price, a day: interest, lost value, and the margin that the next car would earn in its place.
HOLDING_COST = Charge(share=0.002)
# A day past the target costs this many times as much.
OVERDUE_COST = 1.5
# A smaller change is not worth a new price tag. A larger one is made in steps.
LEAST_STEP, LARGEST_STEP = 0.02, 0.05
# A new price gets this long to work.
REST_DAYS = 7
# A car is fresh for this long, or for half of the target if that is less.
FRESH_DAYS = 14
# A car is clearly cheap if it asks this much less than its fair price, and is rated good or better.
CLEARLY_CHEAP = 0.05
# A price this far outside the range more likely has a cause that we cannot see.
FAR = 0.15
# If this share of its rivals ask no less, it may well be the fair price that is wrong.
DEARER_RIVALS = 1 / 3
# A cost this many times the top of the range probably has a digit too many.
MISTYPED = 2
# How far inside an edge an advised price stays, so that tomorrow's ratings do not move the edge across it.
CLEARANCE = 0.01
# From this many times the target a car is stale, and a cut may go below its cost.
STALE_FROM = 2
# Multiples of the target at which the corridor's floor reaches a new mark, and past which its ceiling drops.
FLOOR_MARKS, CEILING_MARKS = (0, 1, 2, 4), (1, 3, 6)
# The wait that is assumed where there are no odds. It only ever holds back a rise.
USUAL_WAIT = 30
_PRICES_TRIED = 41


class Action(StrEnum):
    CUT = "cut"
    RAISE = "raise"
    HOLD = "hold"


class Advice(NamedTuple):
    action: Action
    suggested_price: float
    reason: str


@dataclass(frozen=True)
class Terms:
    """What the dealer wants: a car gone within `days` of coming in, each of which has a cost."""

    days: int
    holding_cost: Charge = HOLDING_COST

    def __post_init__(self) -> None:
        if not (isinstance(self.days, int | np.integer) and 1 <= self.days <= LONGEST_TARGET):
            raise ForecourtError(f"Give the target as 1 to {LONGEST_TARGET} days.")


def usual_target(days_supply: float) -> int:
    """To the nearest five days, so that it seldom moves."""
    return int(5 * round(np.clip(np.nan_to_num(days_supply), *USUAL_TARGETS) / 5))


class StockCar(NamedTuple):
    """A car with a verdict. An unknown figure is NaN."""

    price: float
    rating: str
    fair_price: float
    low: float
    high: float
    good_from: float
    fair_from: float
    high_from: float
    overpriced_from: float
    cost: float
    days_in_stock: float
    # The most days for which it is known to have stood. Unknown if it may have stood longer.
    days_at_most: float
    # Whether its price was ever cut; and whether it was cut, or raised, in the last REST_DAYS.
    was_cut: bool
    just_cut: bool
    just_raised: bool
    # The share of its rivals that ask as much or more.
    dearer_rivals: float
    # The mean wait for a buyer, were it at its fair price.
    days_to_buyer: float


@dataclass(frozen=True)
class Adviser:
    terms: Terms
    # As `CutEffect.slope`.
    slope: float
    endings: Endings
    currency: str

    def advise(self, car: StockCar) -> Advice:
        if car.rating == Rating.OVERPRICED:
            return self._into_range(car)
        return self._raise(car) or self._cut_or_hold(car)

    def _into_range(self, car: StockCar) -> Advice:
        """In one step, since no new price may be one that is rated overpriced."""
        highest = min(car.overpriced_from * (1 - CLEARANCE), car.price * (1 - LEAST_STEP))
        aim = max(self._aim(car), car.price * (1 - LARGEST_STEP), np.nan_to_num(car.cost))
        price = self._rounded(aim, car.low, highest)
        why = f"{self._standing(car)} and is dearer than nine in ten such cars: bring it into line"
        if price < (1 - FAR) * car.price:
            if car.dearer_rivals >= DEARER_RIVALS:
                doubt = f", yet {percent(car.dearer_rivals)} of its rivals ask as much or more"
                return self._hold(car, f"{doubt}: compare it with them before so deep a cut")
            why += ", unless it has something that its details leave out"
        return self._cut(car, price, why)

    def _raise(self, car: StockCar) -> Advice | None:
        is_fresh = car.days_at_most <= min(FRESH_DAYS, self.terms.days / 2)
        if not (is_fresh and _is_clearly_cheap(car)) or car.was_cut or car.just_cut or car.just_raised:
            return None
        lowest, highest = max(car.low, car.price * (1 + LEAST_STEP)), car.fair_price * (1 - LEAST_STEP)
        if lowest > min(highest, (1 + FAR) * car.price):
            return None
        aim = self._best_price(car, car.low, highest)
        if aim < lowest:
            return None
        most = max(car.price * (1 + LARGEST_STEP), lowest * (1 + CLEARANCE))
        price = self._rounded(aim, lowest, min(highest, most))
        why = f"{self._standing(car)}, so it can ask more and still be cheaper than most such cars."
        return Advice(Action.RAISE, price, why)

    def _cut_or_hold(self, car: StockCar) -> Advice:
        aim, highest, ceiling = self._aim(car), car.price * (1 - LEAST_STEP), self._corridor(car)[1]
        # Such a car is cut even if its aim is less than a step away.
        is_overdue = self._lateness(car) > 1 and car.price > ceiling * (1 + CLEARANCE)
        aim = min(aim, highest) if is_overdue else aim
        if aim > highest:
            return self._hold(car, self._why_stay(car))
        if car.just_cut:
            return self._hold(car, ", but its price changed in the last week: give that time to work")
        if car.days_in_stock < min(REST_DAYS, self.terms.days / 2):
            return self._hold(car, ", but it has only just come in: give that price a week")
        lowest = max(car.low, car.price * (1 - LARGEST_STEP), aim * (1 - CLEARANCE))
        if self._lateness(car) < STALE_FROM and car.cost > lowest:
            if car.cost > highest:
                return self._hold(car, f", but a cut would go below its cost of {self._money(car.cost)}")
            lowest = car.cost
        if is_overdue:
            why = f", and is past the target of {count(self.terms.days, 'day')}"
        elif math.isnan(car.days_to_buyer):
            why = ", so cheaper cars of its kind are likely to go first"
        else:
            why = ", and this cut costs less than the wait that it saves"
        # A ceiling that leaves no room would leave no price with a usual ending.
        has_room = lowest * (1 + CLEARANCE) < ceiling
        price = self._rounded(aim, lowest, min(highest, ceiling) if has_room else highest)
        is_first_step = aim < price * (1 - LEAST_STEP)
        return self._cut(car, price, f"{self._standing(car)}{why}{': a first step' if is_first_step else ''}")

    def _why_stay(self, car: StockCar) -> str:
        if car.price < car.low:
            return ", less than nearly any such car: check the price, and state any fault in the advert"
        if car.price < car.fair_from and self._lateness(car) >= STALE_FROM:
            return ", so the price is not what holds it back: look at the advert and the car"
        if car.price < car.fair_from:
            unknown = _is_clearly_cheap(car) and math.isnan(car.days_at_most) and not self._lateness(car)
            return (
                ", a keen price; its days in stock would show if it can rise" if unknown else ", a keen price"
            )
        if car.price * (1 - LEAST_STEP) >= self._corridor(car)[0]:
            return ", and a cut would save too few days to pay for itself"
        if car.rating == Rating.HIGH:
            return ", at the top of what such cars usually ask"
        return ", in line with such cars"

    def _aim(self, car: StockCar) -> float:
        floor, ceiling = self._corridor(car)
        return floor if math.isnan(car.days_to_buyer) else self._best_price(car, floor, ceiling)

    def _corridor(self, car: StockCar) -> tuple[float, float]:
        """The lowest price that a cut may go to, and the highest that may stand. Both sink with time."""
        top_of_fair, late = car.high_from * (1 - CLEARANCE), self._lateness(car)
        keen = max((car.good_from + car.fair_from) / 2, car.low)
        floor = np.interp(late, FLOOR_MARKS, (top_of_fair, car.fair_price, car.fair_from, keen))
        ceilings = (car.overpriced_from, top_of_fair, car.fair_price, car.fair_from)
        return float(floor), ceilings[bisect_left(CEILING_MARKS, late)]

    def _best_price(self, car: StockCar, lowest: float, highest: float) -> float:
        """The one that leaves most after the cost of waiting for a buyer."""
        target, age = self.terms.days, 0 if math.isnan(car.days_in_stock) else car.days_in_stock
        prices = np.linspace(lowest, highest, _PRICES_TRIED)
        at_fair_price = USUAL_WAIT if math.isnan(car.days_to_buyer) else car.days_to_buyer
        wait = at_fair_price * (prices / car.fair_price) ** -self.slope
        overdue = wait * np.exp(-max(target - age, 0) / wait)
        cost = self.terms.holding_cost.on(car.fair_price) * (wait + (OVERDUE_COST - 1) * overdue)
        return float(prices[np.argmax(prices - cost)])

    def _lateness(self, car: StockCar) -> float:
        return 0.0 if math.isnan(car.days_in_stock) else car.days_in_stock / self.terms.days

    def _rounded(self, price: float, lowest: float, highest: float) -> float:
        price = min(max(price, lowest), highest)
        near = max(lowest, price * (1 - LEAST_STEP)), min(highest, price * (1 + LEAST_STEP))
        return self.endings.nearest(price, *near)

    def _cut(self, car: StockCar, price: float, why: str) -> Advice:
        if car.cost > MISTYPED * car.high:
            why += f"; check its cost of {self._money(car.cost)}, which is far above this"
        elif price < car.cost:
            why += f"; the new price is {self._money(car.cost - price)} below its cost"
        return Advice(Action.CUT, price, f"{why}.")

    def _hold(self, car: StockCar, why: str) -> Advice:
        return Advice(Action.HOLD, car.price, f"{self._standing(car)}{why}.")

    def _standing(self, car: StockCar) -> str:
        lead = f"After {count(int(car.days_in_stock), 'day')} it" if car.days_in_stock >= 1 else "It"
        gap = car.price / car.fair_price - 1
        place = "about" if abs(gap) < 0.005 else f"{percent(abs(gap))} {'over' if gap > 0 else 'under'}"
        return f"{lead} asks {place} the fair {self._money(car.fair_price)}"

    def _money(self, amount: float) -> str:
        return money(amount, self.currency)


def _is_clearly_cheap(car: StockCar) -> bool:
    """Where such cars' prices scatter widely, it is their condition that differs, and the owner knows it."""
    below = min(car.fair_from, (1 - CLEARLY_CHEAP) * car.fair_price)
    return car.price < below and not is_wide(car.low, car.high)
