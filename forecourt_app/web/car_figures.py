"""The gauge and the charts about one car."""

from dataclasses import dataclass

import numpy as np

from forecourt.display.phrases import car_name, distance, money
from forecourt.history.advert import ListingHistory
from forecourt.liquidity.days import day_number
from forecourt.markets import MarketRow
from forecourt.pricing.comparables import COMPARABLES
from forecourt.pricing.rating import Rating
from forecourt.valuation.answer import Answer
from forecourt_app.answers.valuations import Valuation
from forecourt_app.web import formats
from forecourt_app.web.charts import Chart, date_axis, number_axis
from forecourt_app.web.rendering import address


@dataclass(frozen=True)
class Gauge:
    """A bar on which each rating has an equal width. `fair` and `asked` are positions on it, in percent."""

    ratings: list[str]
    # The prices at which one rating meets the next.
    edges: list[str]
    fair: float
    asked: float | None


def gauge(answer: Answer) -> Gauge:
    edges = list(answer.bands.values())
    # The outermost ratings have no outer edge, so each is drawn over the same price span as its neighbour.
    prices = [2 * edges[0] - edges[1], *edges, 2 * edges[-1] - edges[-2]]
    places = np.interp(
        np.array([answer.fair_price, answer.price], float), prices, np.linspace(0, 100, len(prices))
    )
    fair, asked = places.clip(1.5, 98.5).round(1)
    return Gauge(list(Rating), [formats.short(e) for e in edges], fair, None if np.isnan(asked) else asked)


def price_and_mileage(market: MarketRow, valuation: Valuation) -> Chart | None:
    answer, others = valuation.answer, valuation.neighbours
    mileages, mileage = [other["mileage"] for other in others if "mileage" in other], answer.car["mileage"]
    if not mileages:
        return None
    is_sure = answer.doubt is None
    own_prices = [answer.price, *([answer.low, answer.high] if is_sure else [])]
    chart = Chart(
        f"Asking price against mileage, for this car and the {len(others)} most like it.",
        number_axis([*mileages, mileage], f"Mileage, {market.unit}"),
        number_axis([*(other["price"] for other in others), *own_prices], f"Asking price, {market.currency}"),
    )
    if is_sure:
        chart.line([mileage] * 2, [answer.low, answer.high], "range")
    for rank, other in reversed(list(enumerate(others, start=1))):
        if "mileage" in other:
            facts = [car_name(other), distance(other["mileage"], market.unit)]
            title = ", ".join([*facts, money(other["price"], market.currency)])
            style, text = ("near", str(rank)) if rank <= COMPARABLES else ("far", "")
            link = address(market, "/listing", site=other["site"], id=other["id"], key=other["key"])
            chart.dot(other["mileage"], other["price"], style, title, text, link)
    price = answer.price or (answer.fair_price if is_sure else None)
    if price and mileage is not None:
        chart.dot(mileage, price, "own", f"This car: {money(price, market.currency)}")
    return chart


def later_values(market: MarketRow, valuation: Valuation) -> Chart | None:
    answer, later = valuation.answer, valuation.later_values
    if not later:
        return None
    points = [(0, answer.fair_price, answer.low, answer.high)]
    years, values, lows, highs = zip(
        *points, *((each.years, each.value, each.low, each.high) for each in later), strict=True
    )
    chart = Chart(
        "The fair price and its range, from today to the years ahead.",
        number_axis(years, "Years from now", least_step=1),
        number_axis([0, *highs], f"Fair price, {market.currency}"),
    )
    chart.band(years, lows, highs, "s1")
    chart.line(years, values, "s1")
    for year, value in zip(years, values, strict=True):
        chart.dot(year, value, "s1", money(value, market.currency))
    return chart


def price_history(market: MarketRow, history: ListingHistory) -> Chart | None:
    prices = [step.price for step in history.prices]
    if len(set(prices)) < 2:
        return None
    days, end = [day_number(step.date) for step in history.prices], day_number(history.last_seen)
    chart = Chart(
        "The asking price from day to day. The table beside it has the same figures.",
        date_axis([*days, end]),
        number_axis([0.97 * min(prices), 1.01 * max(prices)], f"Asking price, {market.currency}"),
    )
    chart.line([*days, end], [*prices, prices[-1]], "s1", steps=True)
    for day, step in zip(days, history.prices, strict=True):
        chart.dot(day, step.price, "s1", f"{formats.day(step.date)}: {money(step.price, market.currency)}")
    return chart
