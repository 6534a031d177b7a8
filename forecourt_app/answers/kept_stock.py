"""Keeping a dealer's stock list and terms, and forgetting them. Each change needs the market's write lock."""

from collections.abc import Sequence

import sqlalchemy as sa

from db import stock
from db.notices import forget_notices
from db.ratings import load_valuer
from forecourt.errors import ForecourtError
from forecourt.markets import MarketRow
from forecourt.sources.files.given import GivenCar
from forecourt.valuation.charges import GivenCharge
from forecourt.valuation.kept_stock import KeptCar, updated
from forecourt_app.answers.dealer import terms_in

# A later list is compared with every kept car, and a page shows them all.
MOST_KEPT = 2_000
NONE_KEPT = "No stock is kept in this market: give a stock list, with --keep to keep it."
# The keys of its notices begin with this.
NOTICE_KEY = "stock "


def keep_list(connection: sa.Connection, market: MarketRow, listed: Sequence[GivenCar]) -> str:
    """Make a list the kept stock, and return a sentence on what changed."""
    refuse_too_many(len(listed))
    update = updated(stock.read_kept_cars(connection, market), listed, market.require_today())
    if not (update.cars or stock.has_stock(connection, market)):
        raise ForecourtError("No row of this list names a car: each needs a model, a year and a mileage.")
    stock.store_kept_cars(connection, market, update.cars)
    return str(update)


def refuse_too_many(cars: int) -> None:
    if cars > MOST_KEPT:
        raise ForecourtError(
            f"A kept stock has up to {MOST_KEPT:,} cars. A longer list can only be reviewed."
        )


def keep_terms(
    connection: sa.Connection, market: MarketRow, days: int | None, holding_cost: GivenCharge
) -> None:
    """Store the terms. None leaves one as it is, and an empty holding cost restores the default."""
    # This refuses bad terms before anything is stored.
    terms_in(market, load_valuer(connection, market), days, holding_cost)
    if days is not None:
        stock.update_dealer(connection, market, days=days)
    if holding_cost is not None:
        stock.update_dealer(connection, market, holding_cost=str(holding_cost).strip() or None)


def forget(connection: sa.Connection, market: MarketRow) -> bool:
    """Remove the kept stock and its notices, and return whether there was one."""
    was_kept = stock.has_stock(connection, market)
    stock.forget_dealer(connection, market)
    forget_notices(connection, market, NOTICE_KEY)
    return was_kept


def kept_as_given(connection: sa.Connection, market: MarketRow) -> tuple[list[GivenCar], list[str | None]]:
    """The cars in stock, and their stock numbers."""
    if not stock.has_stock(connection, market):
        raise ForecourtError(NONE_KEPT)
    cars = cars_in_stock(connection, market)
    return as_given(cars, market), [car.stock_number for car in cars]


def cars_in_stock(connection: sa.Connection, market: MarketRow) -> list[KeptCar]:
    return [car for car in stock.read_kept_cars(connection, market) if not car.left_on]


def as_given(cars: Sequence[KeptCar], market: MarketRow) -> list[GivenCar]:
    return [car.as_given(market.require_today(), car.number or 0) for car in cars]
