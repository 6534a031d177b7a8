"""What a dealer can pay for a car, working back from the price to list it at."""

from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from forecourt.listings.arrays import Cars, Columns, numbers, objects, records, texts
from forecourt.listings.record import COLUMNS, RESOLVED
from forecourt.valuation.advice import usual_target
from forecourt.valuation.answer import Answer
from forecourt.valuation.answering import Answered
from forecourt.valuation.charges import Charge
from forecourt.valuation.valuer import Valuer, sure_price

MARGIN, NO_COST = Charge(share=0.1), Charge()
# A smaller margin is refused, since it is more likely a share that lacks its % sign.
LEAST_MARGIN = 50
NOTHING_LEFT = "The margin and the costs take all that it can ask."
HAGGLING = "The list price is an asking price, so the margin must also cover any haggling."


@dataclass(frozen=True)
class Costs:
    """Each is an amount, or a share of the list price. The holding cost is that of a day."""

    margin: Charge
    preparation: Charge
    holding_cost: Charge


COSTS = tuple(field.name for field in fields(Costs))


@dataclass(frozen=True, slots=True)
class TradeIn:
    """A row of the dictionary's table `trade_in`. There are no figures for a car without a verdict."""

    answer: Answer
    list_price: float | None
    expected_days: float | None
    margin: float | None
    preparation: float | None
    holding_cost: float | None
    most_to_pay: float | None
    pay_low: float | None
    pay_high: float | None
    reason: str | None


def trade_ins(answered: Answered, costs: Costs) -> list[TradeIn]:
    cars = answered.valued.cars
    columns = trade_in_figures(answered.valuer, answered.facts, cars, costs)
    reasons = objects(list(map(_reason, texts(cars, "doubt"), columns["most_to_pay"])))
    return records(TradeIn, columns | {"reason": reasons}, answer=answered.answers)


def resale(valuer: Valuer, adverts: pd.DataFrame, costs: Costs) -> pd.DataFrame:
    """Return the figures of the adverts that would leave the margin if bought at their asking price.

    `adverts` are rated listings that have a verdict.
    """
    facts = adverts[[*COLUMNS, *RESOLVED]].assign(posted=pd.NaT)
    figures = pd.DataFrame(trade_in_figures(valuer, facts, adverts.assign(doubt=None), costs), adverts.index)
    spare = figures["most_to_pay"] - adverts["price"]
    figures["margin_left"] = figures["margin"] + spare
    return figures.loc[spare >= 0, ["list_price", "expected_days", "most_to_pay", "margin_left"]]


def trade_in_figures(valuer: Valuer, facts: Cars, valued: Cars, costs: Costs) -> Columns:
    listed = np.array([valuer.list_price(fair) if fair > 0 else np.nan for fair in sure_price(valued)])
    fresh = valuer.freshly_listed(facts, valued, listed)
    # Holding is paid for the mean wait, which a few slow cars make longer than the median. Without selling
    # odds, it is paid for a dealer's usual target.
    waited = np.nan_to_num(fresh.days_to_buyer(), nan=usual_target(valuer.context.turn))

    def deductions(price: np.ndarray) -> Columns:
        return {
            "margin": costs.margin.on(price).round(),
            "preparation": costs.preparation.on(price).round(),
            "holding_cost": (costs.holding_cost.on(price) * waited).round(),
        }

    def most_to_pay(price: np.ndarray) -> np.ndarray:
        left = np.maximum(price - sum(deductions(price).values()), 0)
        return np.where(np.isnan(listed), np.nan, left)

    return deductions(listed) | {
        "list_price": listed,
        "expected_days": numbers(fresh.cars, "median_days_left"),
        "most_to_pay": most_to_pay(listed),
        "pay_low": most_to_pay(numbers(valued, "low")),
        "pay_high": most_to_pay(numbers(valued, "high")),
    }


def _reason(doubt: str | None, most_to_pay: float) -> str | None:
    if doubt:
        return f"There is no figure without a verdict: {doubt}."
    return NOTHING_LEFT if most_to_pay == 0 else None
