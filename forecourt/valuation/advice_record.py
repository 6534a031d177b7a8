"""The advice that a kept stock has been given, and what came of it."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from forecourt.display.phrases import car_name
from forecourt.valuation.advice import LEAST_STEP, REST_DAYS, Action, Ceiling
from forecourt.valuation.kept_stock import KeptCar
from forecourt.valuation.stock import StockLine

NO_EXPERIMENT = (
    "This is no experiment: you chose which advice to follow, and a car that left may not have been sold. "
    "Half of the cars should take longer than the days foretold."
)
# A price that moves at least this share of the way to the suggested one has followed the advice.
FOLLOWED_SHARE = 0.75
# Earlier advice is replaced once today's suggested price differs from it by this share.
OUTDATED_SHARE = 2 * LEAST_STEP


@dataclass(frozen=True)
class GivenAdvice:
    """A cut, a rise, or the question whether the car is sold."""

    # The database numbers of the advice and of its car. The first is None until the advice is stored.
    number: int | None
    car_number: int
    date: dt.date
    action: str
    price: float | None
    suggested_price: float | None
    days_foretold: float | None
    # The day on which the advice ended, and the car's new price if that had changed.
    ended_on: dt.date | None = None
    new_price: float | None = None
    # Whether it has been sent in a notice.
    notified: bool = False

    @property
    def was_followed(self) -> bool:
        if not (self.new_price and self.price and self.suggested_price):
            return False
        return (self.new_price - self.price) / (self.suggested_price - self.price) >= FOLLOWED_SHARE


def with_standing_advice(
    earlier: Sequence[GivenAdvice], line: StockLine, target: int, today: dt.date
) -> tuple[StockLine, list[GivenAdvice]]:
    """Reconcile today's advice for a kept car with its earlier advice.

    Returns the line to show today, and the records to store: the advice that has ended or is new.

    Fair prices move a little each day, so advice stands until it is followed or clearly outdated. It also
    stands while we ask whether the car is sold, since the advert may be back tomorrow.
    """
    price, standing = line.answer.price, [each for each in earlier if not each.ended_on]
    new = GivenAdvice(
        None, line.row, today, str(line.action), price, line.suggested_price, line.suggested_days
    )
    questions = [each for each in standing if each.action == Action.ASK]
    if line.action == Action.ASK:
        return line, [] if questions else [new]
    changed = [replace(each, ended_on=today) for each in questions]
    for advice in (each for each in standing if each.action != Action.ASK):
        ended = replace(advice, ended_on=today, new_price=price if price != advice.price else None)
        if not ended.was_followed and _still_stands(advice, line, target, today):
            return _as_advised(line, advice), changed
        changed.append(ended)
    if line.action in (Action.CUT, Action.RAISE):
        was_heard = any(
            each.notified and not each.was_followed and _is_much_the_same(each, line) for each in earlier
        )
        changed.append(replace(new, notified=was_heard))
    return line, changed


def outcomes(
    advice: Sequence[GivenAdvice], cars: Mapping[int | None, KeptCar], today: dt.date
) -> list[dict[str, Any]]:
    """Return the rows of the table `advice`: each cut and rise, and what came of it. They hold no cost."""
    # A dealer may mark a car as sold days after its advert left. If the last advice asked whether the car was
    # sold, the day of that question counts as the day on which it left.
    last = {each.car_number: each for each in advice}
    rows = []
    for each in (each for each in advice if each.action != Action.ASK):
        car, latest = cars[each.car_number], last[each.car_number]
        left_on = (
            latest.date
            if car.left_on and latest.action == Action.ASK and not latest.ended_on
            else car.left_on
        )
        since = each.ended_on if each.was_followed and each.ended_on else each.date
        is_open = not (each.ended_on or left_on)
        rows.append(
            {
                name: getattr(each, name)
                for name in ("date", "action", "price", "suggested_price", "new_price")
            }
            | {
                "stock_number": car.stock_number,
                "car": car_name(car.facts),
                "followed": None if is_open else each.was_followed,
                "days_foretold": each.days_foretold and round(each.days_foretold),
                "left_on": left_on,
                "days_to_leave": left_on and max((left_on - since).days, 0),
                "days_so_far": None if left_on else max((today - since).days, 0),
            }
        )
    return rows


def _still_stands(advice: GivenAdvice, line: StockLine, target: int, today: dt.date) -> bool:
    """Whether earlier advice still holds.

    For its first week it holds even if today's advice would be to leave the price, so that a small move of
    the bands does not take it back.
    """
    if not _is_much_the_same(advice, line):
        return False
    is_too_high = (advice.suggested_price or 0) >= Ceiling.after(line.days_in_stock, target).edge(line.answer)
    # Advice that is above today's ceiling is outdated, unless today's advice is the same price. That happens
    # where the car's cost stops the cut.
    if is_too_high and advice.suggested_price != line.suggested_price:
        return False
    is_recent = (today - advice.date).days <= REST_DAYS and line.answer.price == advice.price
    return line.action == advice.action or is_recent


def _is_much_the_same(advice: GivenAdvice, line: StockLine) -> bool:
    now, then = line.suggested_price, advice.suggested_price
    return line.action in (advice.action, Action.HOLD) and bool(
        now and then and abs(now / then - 1) < OUTDATED_SHARE
    )


def _as_advised(line: StockLine, standing: GivenAdvice) -> StockLine:
    """Return today's line with the action and the price of the advice that still stands."""
    if standing.suggested_price in (None, line.suggested_price):
        return line
    cost, price = line.answer.car["cost"], standing.suggested_price or 0
    reason = line.reason
    # Today's reason may be that for another action, or state the loss at another price.
    if line.action != standing.action or min(price, line.suggested_price or 0) < (cost or 0):
        loss = ", and is below its cost" if price < (cost or 0) else ""
        reason = f"This was advised on {standing.date}{loss}."
    return replace(
        line,
        action=standing.action,
        suggested_price=standing.suggested_price,
        suggested_margin=cost and price - cost,
        suggested_days=standing.days_foretold,
        suggested_days_low=None,
        suggested_days_high=None,
        reason=reason,
    )
