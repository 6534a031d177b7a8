"""A dealer's changes to single cars of the kept stock, as they are typed."""

from collections.abc import Mapping
from dataclasses import replace

from db import stock
from db.ratings import load_valuer
from forecourt.errors import ForecourtError
from forecourt.sources.files.options import ImportOptions
from forecourt.sources.files.typed import read_figure
from forecourt.valuation.kept_stock import KeptCar
from forecourt_app.answers.adverts import FetchPolicy
from forecourt_app.answers.given_cars import typed_car
from forecourt_app.answers.kept_stock import cars_in_stock, refuse_too_many
from forecourt_app.answers.market import Market


def is_kept(market: Market) -> bool:
    with market.reading() as connection:
        return stock.has_stock(connection, market.row)


def dealer_of(market: Market) -> stock.Dealer:
    with market.reading() as connection:
        return stock.read_dealer(connection, market.row)


def left_today(market: Market) -> list[KeptCar]:
    """Return the cars that left the stock today. `change_car` can still bring these back."""
    with market.reading() as connection:
        return [
            car for car in stock.read_kept_cars(connection, market.row) if car.left_on == market.row.today
        ]


def add_car(market: Market, typed: Mapping[str, str]) -> None:
    """Add a car to the kept stock, as of today. `typed` has listing fields and a `cost`."""
    fields = dict(typed)
    cost, stock_number = _amount(market, fields.pop("cost", ""), "cost"), fields.pop("id", "").strip()
    with market.writing() as connection:
        row, in_stock = market.row, cars_in_stock(connection, market.row)
        refuse_too_many(len(in_stock) + 1)
        if any(other.stock_number == stock_number for other in in_stock):
            raise ForecourtError(f"Stock number {stock_number[:40]} is taken: give another.")
        fields |= {"id": stock_number}
        given = typed_car(connection, row, load_valuer(connection, row), fields, FetchPolicy.STORED, None)
        given = replace(given, stated={**given.stated, "days_in_stock": 0.0})
        stock.store_kept_cars(connection, row, [replace(KeptCar.of(given, row.require_today()), cost=cost)])


def change_car(market: Market, number: int, price: str, is_sold: bool) -> None:
    """Set a kept car's price, or mark it as sold.

    Unless it is sold, this also records that the car is still here, whatever has become of its advert.
    """
    new_price = None if is_sold else _amount(market, price, "price")
    with market.writing() as connection:
        today = market.row.require_today()
        cars = stock.read_kept_cars(connection, market.row)
        car = next((car for car in cars if car.number == number and car.left_on in (None, today)), None)
        if car is None:
            raise ForecourtError("That car is no longer in the kept stock.")
        car = replace(car.at_price(new_price, today), unsold_on=today)
        if new_price and "price" in car.dropped:
            others = [name for name in car.dropped if name != "price"]
            car = replace(
                car, dropped=others, problem=f"cannot read the {', '.join(others)}" if others else None
            )
        stock.store_kept_cars(connection, market.row, [replace(car, left_on=today if is_sold else None)])


def _amount(market: Market, text: str, label: str) -> float | None:
    if not text.strip():
        return None
    if not (amount := read_figure("price", text, ImportOptions(market.currency, market.unit), label)):
        raise ForecourtError(f"Give the {label} as more than 0.")
    return amount
