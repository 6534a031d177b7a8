"""A dealer's terms, kept cars and recorded advice."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from db.tables import dealers, stock_advice, stock_cars
from forecourt.markets import MarketRow
from forecourt.valuation.advice_record import GivenAdvice
from forecourt.valuation.kept_stock import KeptCar


@dataclass(frozen=True)
class Dealer:
    days: int | None = None
    holding_cost: str | None = None
    column_map: Mapping[str, str] = field(default_factory=dict)


def read_dealer(connection: sa.Connection, market: MarketRow) -> Dealer:
    query = sa.select(*dealers.c["days", "holding_cost", "column_map"]).filter_by(market_id=market.id)
    return Dealer(*(connection.execute(query).one_or_none() or ()))


def update_dealer(connection: sa.Connection, market: MarketRow, **values: Any) -> None:
    stored = insert(dealers).values(market_id=market.id, **values)
    connection.execute(stored.on_conflict_do_update(index_elements=["market_id"], set_=values))


def has_stock(connection: sa.Connection, market: MarketRow) -> bool:
    """Whether the market has a kept stock, even one whose cars have all left."""
    return bool(connection.scalar(sa.exists().where(stock_cars.c.market_id == market.id).select()))


def read_kept_cars(connection: sa.Connection, market: MarketRow) -> list[KeptCar]:
    """Read the kept stock, including the cars that have left."""
    query = _records(stock_cars).filter_by(market_id=market.id)
    return [KeptCar(**row) for row in connection.execute(query).mappings()]


def store_kept_cars(connection: sa.Connection, market: MarketRow, cars: Iterable[KeptCar]) -> None:
    _store(
        connection,
        stock_cars,
        (asdict(car) | {"market_id": market.id, "dropped": list(car.dropped)} for car in cars),
    )


def read_advice(connection: sa.Connection, market: MarketRow) -> list[GivenAdvice]:
    """The oldest first."""
    its_cars = sa.select(stock_cars.c.id).filter_by(market_id=market.id)
    query = _records(stock_advice).where(stock_advice.c.car_number.in_(its_cars))
    return [GivenAdvice(**row) for row in connection.execute(query).mappings()]


def store_advice(connection: sa.Connection, advice: Iterable[GivenAdvice]) -> None:
    _store(connection, stock_advice, map(asdict, advice))


def forget_dealer(connection: sa.Connection, market: MarketRow) -> None:
    for table in (stock_cars, dealers):
        connection.execute(table.delete().filter_by(market_id=market.id))


def _records(table: sa.Table) -> sa.Select:
    fields = (column for column in table.c if column.name not in ("id", "market_id"))
    return sa.select(table.c.id.label("number"), *fields).order_by(table.c.id)


def _store(connection: sa.Connection, table: sa.Table, records: Iterable[dict[str, Any]]) -> None:
    """A record that has a `number` takes the place of that row."""
    for record in records:
        number = record.pop("number")
        stored = table.insert() if number is None else table.update().filter_by(id=number)
        connection.execute(stored, record)
