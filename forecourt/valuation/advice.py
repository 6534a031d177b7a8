"""Whether a dealer should cut, hold or raise one car's price today.

A car's ceiling is the most that it may ask, and it falls as the car stands. With a target of 30 days, a car
must not be overpriced at first. It must be in the fair band from day 30, under the fair price from day 60,
and at a good price from day 90.

A car above its ceiling is cut to it at once. Any other change is advised only if it leaves the dealer more
money, after the cost of waiting for a buyer.
"""

import math
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from typing import NamedTuple

import numpy as np

from forecourt.display.phrases import count, money, percent
from forecourt.errors import ForecourtError
from forecourt.pricing.endings import Endings
from forecourt.pricing.rating import Rating, is_wide
from forecourt.valuation.answer import Answer
from forecourt.valuation.charges import Charge

LONGEST_TARGET = 365
# The default target is the market's days' supply, held between these numbers of days.
USUAL_TARGETS = (30, 90)
# A day in stock costs this share of the fair price. It covers interest, lost value, and the margin that the
# next car would earn in its place.
HOLDING_COST = Charge(share=0.002)
# A price change of less than this share is not worth a new price tag.
LEAST_STEP = 0.02
# A rise is a guess at what buyers will bear, so it is no larger than this.
LARGEST_RISE = 0.1
# A new price gets this long to work.
REST_DAYS = 7
# A car is fresh for this long, or for half of the target if that is less.
FRESH_DAYS = 14
# A car is clearly cheap if it asks this much less than its fair price, and is rated good or better.
CLEARLY_CHEAP = 0.05
# A change of more than this share is suspect, since the price probably has a cause that we cannot see.
LARGE_CHANGE = 0.15
# If this share of a car's rivals ask as much or more, the fair price may be what is wrong. A large cut is
# then not advised until the car has reached the target.
DEARER_RIVALS = 1 / 3
# An advised price stays this share below its ceiling, so that tomorrow's ratings do not put it over again.
CLEARANCE = 0.01
# From this many times the target, a car that is priced to go may be better sold to the trade.
TRADE_FROM = 4
# The days to wait for a buyer that are assumed without selling odds. This only ever holds back a rise.
USUAL_WAIT = 30


class Ceiling(IntEnum):
    """The most that a car may ask. Each value is the number of whole targets for which the car has stood."""

    NOT_OVERPRICED = 0
    FAIR_BAND = 1
    FAIR_PRICE = 2
    GOOD_PRICE = 3

    @classmethod
    def after(cls, days_in_stock: float | None, target: int) -> "Ceiling":
        """Return the ceiling after so many days in stock. A car whose days are unknown counts as new."""
        return cls(min(int(np.nan_to_num(days_in_stock or 0)) // target, cls.GOOD_PRICE))

    def edge(self, car: "StockCar | Answer") -> float:
        """Return the lowest price that is too high for this ceiling."""
        return float(getattr(car, ("overpriced_from", "high_from", "fair_price", "fair_from")[self]))

    def price(self, car: "StockCar | Answer") -> float:
        return self.edge(car) * (1 - CLEARANCE)


_WHY_CUT = {
    Ceiling.NOT_OVERPRICED: " and is dearer than nine in ten such cars: bring it into line",
    Ceiling.FAIR_BAND: ", and has reached the target of {target}: bring it into the fair band",
    Ceiling.FAIR_PRICE: ", and has stood for twice the target: take it just under the fair price",
    Ceiling.GOOD_PRICE: ": price it to go, and consider selling it to another dealer from day {trade_day}",
}
_RESTS = ", but its price changed in the last week: give that time to work"


class Action(StrEnum):
    CUT = "cut"
    RAISE = "raise"
    HOLD = "hold"
    # The car's advert has left, so the dealer is asked whether it has been sold.
    ASK = "ask"


class Advice(NamedTuple):
    action: Action
    suggested_price: float
    reason: str


@dataclass(frozen=True)
class Terms:
    """The dealer's target for the days in stock, and what each of those days costs."""

    days: int
    holding_cost: Charge = HOLDING_COST

    def __post_init__(self) -> None:
        if not (isinstance(self.days, int | np.integer) and 1 <= self.days <= LONGEST_TARGET):
            raise ForecourtError(f"Give the target as 1 to {LONGEST_TARGET} days.")


def usual_target(days_supply: float) -> int:
    """Return the default target. It is rounded to five days, so that it seldom moves."""
    return int(5 * round(np.clip(np.nan_to_num(days_supply), *USUAL_TARGETS) / 5))


class StockCar(NamedTuple):
    """A car with a verdict. An unknown figure is NaN."""

    price: float
    rating: str
    fair_price: float
    low: float
    high: float
    fair_from: float
    high_from: float
    overpriced_from: float
    cost: float
    days_in_stock: float
    # The longest that it can have stood. It is unknown if we cannot tell when the car came in.
    days_at_most: float
    # Whether its price was ever cut; and whether it was cut, or raised, in the last REST_DAYS.
    was_cut: bool
    just_cut: bool
    just_raised: bool
    # The share of its rivals that ask as much or more.
    dearer_rivals: float
    # The mean wait for a buyer if the car asked its fair price.
    days_to_buyer: float


@dataclass(frozen=True)
class Adviser:
    terms: Terms
    # How a car's pace of selling responds to its price: see `CutEffect`. It is negative.
    slope: float
    endings: Endings
    currency: str

    def advise(self, car: StockCar) -> Advice:
        ceiling = Ceiling.after(car.days_in_stock, self.terms.days)
        if car.price >= ceiling.edge(car):
            return self._cut_to_ceiling(ceiling, car)
        return (
            self._raise(car) or self._cut_early(ceiling, car) or self._hold(car, self._why_hold(ceiling, car))
        )

    def first_price(self, car: StockCar, usual: float) -> tuple[float, str]:
        """Return a price for a car that has none, and the reason. `usual` is its fair price, rounded."""
        price, why = usual, "this is what such cars usually ask"
        ceiling = self._ceiling_soon(car)
        if ceiling >= Ceiling.FAIR_PRICE:
            price = self._price_on(ceiling, car._replace(price=math.inf))
            why = f"after {count(int(car.days_in_stock), 'day')} it should ask less than most such cars"
        loss = f"; that is {self._money(car.cost - price)} below its cost" if price < car.cost else ""
        return price, f"It has no price: {why}{loss}."

    def _ceiling_soon(self, car: StockCar) -> Ceiling:
        """Return the ceiling for a new price. One that is about to begin counts, to save a second cut."""
        return Ceiling.after(car.days_in_stock + min(REST_DAYS, self.terms.days // 2), self.terms.days)

    def _cut_to_ceiling(self, ceiling: Ceiling, car: StockCar) -> Advice:
        """Advise on a car that is above its ceiling: cut it, unless there is a reason to hold."""
        is_overpriced = car.rating == Rating.OVERPRICED
        is_far_over = car.price >= car.overpriced_from * (1 + LEAST_STEP)
        must_go = is_far_over or (ceiling == Ceiling.GOOD_PRICE and car.price >= car.fair_price)
        # A recent cut gets its week, unless the car is clearly overpriced, or is still over the fair price
        # when it should be priced to go.
        if car.just_cut and not must_go:
            return self._hold(car, _RESTS)
        soon = self._ceiling_soon(car)
        price = self._price_on(soon, car)
        if price >= car.price:
            return self._hold(car, ", in line with such cars")
        if ceiling < Ceiling.FAIR_PRICE and price < car.cost:
            # Until twice the target, a cut stops at the car's cost. An overpriced car is cut even so.
            most = min(Ceiling.NOT_OVERPRICED.price(car), car.price * (1 - LEAST_STEP))
            if car.cost > most and not is_overpriced:
                return self._hold(car, f", but a cut would go below its cost of {self._money(car.cost)}")
            price = self._rounded(car.cost, car.cost if car.cost < most else car.low, most)
        trade_day = max(TRADE_FROM * self.terms.days, int(np.nan_to_num(car.days_in_stock)) + REST_DAYS)
        why = self._price_in_words(car) + _WHY_CUT[ceiling].format(
            target=count(self.terms.days, "day"), trade_day=trade_day
        )
        if soon > ceiling and price < soon.edge(car):
            why += f", low enough for day {soon * self.terms.days} too"
        if price < (1 - LARGE_CHANGE) * car.price:
            if car.dearer_rivals >= DEARER_RIVALS and ceiling == Ceiling.NOT_OVERPRICED:
                doubt = f", yet {percent(car.dearer_rivals)} of its rivals ask as much or more"
                return self._hold(car, f"{doubt}: compare it with them before so deep a cut")
            why += "; cut less if it has something that its details leave out"
        return self._cut(car, price, why)

    def _cut_early(self, ceiling: Ceiling, car: StockCar) -> Advice | None:
        """Cut to the next ceiling before it is due, if the days saved are worth more than the cut."""
        if ceiling == Ceiling.GOOD_PRICE or car.price < (lower := Ceiling(ceiling + 1)).edge(car):
            return None
        price = self._price_on(lower, car)
        # Without selling odds the saving cannot be worked out, so only a price rated high is cut early.
        if math.isnan(car.days_to_buyer):
            pays = ceiling == Ceiling.NOT_OVERPRICED
            why = ", so cheaper cars of its kind are likely to go first"
        else:
            pays, why = self._pays(car, price), ", and this cut costs less than the wait that it saves"
        if not pays or price >= car.price or price < car.cost:
            return None
        if car.just_cut:
            return self._hold(car, _RESTS)
        if car.days_in_stock < min(REST_DAYS, self.terms.days / 2):
            return self._hold(car, ", but it has only just come in: give that price a week")
        return self._cut(car, price, self._price_in_words(car) + why)

    def _raise(self, car: StockCar) -> Advice | None:
        """Raise a fresh, clearly cheap car that was never cut, if the gain pays for the longer wait.

        The new price stays under the fair price. A price below the car's range is raised into it, even by
        more than LARGEST_RISE, but not if that takes more than LARGE_CHANGE.
        """
        is_fresh = car.days_at_most <= min(FRESH_DAYS, self.terms.days / 2)
        if not (is_fresh and _is_clearly_cheap(car)) or car.was_cut or car.just_cut or car.just_raised:
            return None
        lowest = max(car.low, car.price * (1 + LEAST_STEP))
        highest = max(car.price * (1 + LARGEST_RISE), lowest * (1 + CLEARANCE))
        highest = min(highest, car.fair_price * (1 - LEAST_STEP))
        if lowest > min(highest, (1 + LARGE_CHANGE) * car.price):
            return None
        price = self._rounded(highest, lowest, highest)
        why = f"{self._price_in_words(car)}, so it can ask more and still be cheaper than most such cars."
        return Advice(Action.RAISE, price, why) if self._pays(car, price) else None

    def _why_hold(self, ceiling: Ceiling, car: StockCar) -> str:
        """Return the end of the sentence that explains a hold."""
        if car.price < car.low:
            return ", less than nearly any such car: check the price, and state any fault in the advert"
        if ceiling == Ceiling.GOOD_PRICE:
            if car.just_cut:
                return _RESTS
            trade_day = TRADE_FROM * self.terms.days
            when = f"from day {trade_day}" if car.days_in_stock < trade_day else "now"
            return (
                ", so the price is not what holds it back: check its advert, "
                f"and consider selling it to another dealer {when}"
            )
        if car.price < car.fair_from:
            if _is_clearly_cheap(car) and math.isnan(car.days_at_most) and not car.days_in_stock > 0:
                return ", a keen price; its days in stock would show if it can rise"
            return ", a keen price"
        if math.isnan(car.days_in_stock):
            return (
                ", at the top of what such cars ask"
                if car.rating == Rating.HIGH
                else ", in line with such cars"
            )
        due = next(later for later in Ceiling if car.price >= later.edge(car))
        return f": no cut is due before day {due * self.terms.days}"

    def _pays(self, car: StockCar, price: float) -> bool:
        """Whether that price leaves more than today's, after the cost of waiting for a buyer."""
        at_fair_price = USUAL_WAIT if math.isnan(car.days_to_buyer) else car.days_to_buyer

        def leaves(asked: float) -> float:
            wait = at_fair_price * (asked / car.fair_price) ** -self.slope
            return asked - self.terms.holding_cost.on(car.fair_price) * wait

        return leaves(price) > leaves(car.price)

    def _price_on(self, ceiling: Ceiling, car: StockCar) -> float:
        """Return the price to cut to: under the ceiling and today's price, but not below the car's range."""
        highest = max(min(ceiling.price(car), car.price * (1 - LEAST_STEP)), car.low)
        return self._rounded(highest, car.low, highest)

    def _rounded(self, price: float, lowest: float, highest: float) -> float:
        """Return a nearby price, within the bounds, with an ending that the market's sellers use."""
        price = min(max(price, lowest), highest)
        near = max(lowest, price * (1 - LEAST_STEP)), min(highest, price * (1 + LEAST_STEP))
        return self.endings.nearest(price, *near)

    def _cut(self, car: StockCar, price: float, why: str) -> Advice:
        if price < car.cost:
            why += f"; the new price is {self._money(car.cost - price)} below its cost"
        return Advice(Action.CUT, price, f"{why}.")

    def _hold(self, car: StockCar, why: str) -> Advice:
        return Advice(Action.HOLD, car.price, f"{self._price_in_words(car)}{why}.")

    def _price_in_words(self, car: StockCar) -> str:
        """Begin a reason, as in 'After 70 days it asks 8% over the fair €13,792'."""
        lead = f"After {count(int(car.days_in_stock), 'day')} it" if car.days_in_stock >= 1 else "It"
        gap = car.price / car.fair_price - 1
        place = "about" if abs(gap) < 0.005 else f"{percent(abs(gap))} {'over' if gap > 0 else 'under'}"
        return f"{lead} asks {place} the fair {self._money(car.fair_price)}"

    def _money(self, amount: float) -> str:
        return money(amount, self.currency)


def _is_clearly_cheap(car: StockCar) -> bool:
    """Whether the price is well below the fair one, for a car whose range is narrow enough to tell.

    Where such cars' prices scatter widely, they differ mostly in condition, which the owner knows better.
    """
    below = min(car.fair_from, (1 - CLEARLY_CHEAP) * car.fair_price)
    return car.price < below and not is_wide(car.low, car.high)
