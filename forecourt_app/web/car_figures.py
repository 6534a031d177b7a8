"""The figures about one car."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from db.markets import MarketRow
from forecourt.display.phrases import car_name, distance, money
from forecourt.display.tables import rows
from forecourt.history.record import ListingHistory
from forecourt.liquidity.days import day_numbers
from forecourt.pricing.rating import BAND_COLUMNS, Rating
from forecourt_app.answers.valuations import COMPARABLES, Valuation
from forecourt_app.web import formats
from forecourt_app.web.charts import Chart, date_axis, number_axis
from forecourt_app.web.rendering import address


@dataclass(frozen=True)
class Gauge:
    """Each rating has an equal share of the width. Places are in percent of it."""

    ratings: list[str]
    # The prices at which they meet.
    edges: list[str]
    fair: float
    asked: float | None


def gauge(car: dict[str, Any]) -> Gauge:
    edges = [car[name] for name in BAND_COLUMNS]
    prices = [2 * edges[0] - edges[1], *edges, 2 * edges[-1] - edges[-2]]
    places = np.interp([car["fair_price"], car["price"] or np.nan], prices, np.linspace(0, 100, len(prices)))
    fair, asked = places.clip(1.5, 98.5).round(1)
    return Gauge(list(Rating), [formats.short(e) for e in edges], fair, None if np.isnan(asked) else asked)


def price_and_mileage(market: MarketRow, valuation: Valuation) -> Chart | None:
    car, others = valuation.car, valuation.neighbours
    if others["mileage"].isna().all():
        return None
    is_sure = car["doubt"] is None
    own_prices = [car["price"], *([car["low"], car["high"]] if is_sure else [])]
    chart = Chart(
        f"Asking price against mileage, for this car and the {len(others)} most like it.",
        number_axis([*others["mileage"], car["mileage"]], f"Mileage, {market.unit}"),
        number_axis([*others["price"], *own_prices], f"Asking price, {market.currency}"),
    )
    if is_sure:
        chart.line([car["mileage"]] * 2, [car["low"], car["high"]], "range")
    for rank, other in reversed(list(enumerate(rows(others), start=1))):
        if other["mileage"] is not None:
            facts = [car_name(other), distance(other["mileage"], market.unit)]
            title = ", ".join([*facts, money(other["price"], market.currency)])
            style, text = ("near", str(rank)) if rank <= COMPARABLES else ("far", "")
            link = address(market, "/listing", site=other["site"], id=other["id"], key=other["key"])
            chart.dot(other["mileage"], other["price"], style, title, text, link)
    price = car["price"] or (car["fair_price"] if is_sure else None)
    if price and car["mileage"] is not None:
        chart.dot(car["mileage"], price, "own", f"This car: {money(price, market.currency)}")
    return chart


def price_history(market: MarketRow, history: ListingHistory) -> Chart | None:
    prices = history.prices
    if prices["price"].nunique() < 2:
        return None
    days, end = day_numbers(prices, "date"), day_numbers(history.adverts, "last_seen").max()
    chart = Chart(
        "The asking price from day to day. The table beside it has the same figures.",
        date_axis([*days, end]),
        number_axis(
            [0.97 * prices["price"].min(), 1.01 * prices["price"].max()], f"Asking price, {market.currency}"
        ),
    )
    chart.line([*days, end], [*prices["price"], prices["price"].iloc[-1]], "s1", steps=True)
    for day, date, price in zip(days, prices["date"], prices["price"], strict=True):
        chart.dot(day, price, "s1", f"{formats.day(date)}: {money(price, market.currency)}")
    return chart
