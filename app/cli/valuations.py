"""Printing valuations."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
import sqlalchemy as sa

from app.answers import wording
from app.answers.listing_table import ANSWER_COLUMNS
from app.answers.typed_car import read_detail, typed_car
from app.answers.valuation import ANSWERS, Valuation, caveats, value_car, value_cars
from app.answers.valuation_record import valuation_record, valuation_row
from app.cli.options import Format
from app.cli.output import show, table, write, write_json, write_table
from app.messages import say
from db.listings import read_prices
from db.markets import MarketRow
from forecourt.display import phrases
from forecourt.errors import ForecourtError
from forecourt.liquidity.hazard import GONE_COLUMNS
from forecourt.liquidity.ladder import ASSOCIATION
from forecourt.listings.record import COLUMNS, EXTRA, TEXT, Unit
from forecourt.pricing.rating import BAND_COLUMNS

if TYPE_CHECKING:
    from forecourt.sources.files.cars import CarsReading


def read_file(
    market: MarketRow, path: Path, mapping: Mapping[str, str], constants: Mapping[str, str], unit: Unit | None
) -> "CarsReading":
    from app.answers.car_file import read_car_file
    from app.cli.file_reports import show_problems

    cars = read_car_file(market, path, mapping, constants, unit)
    show_problems([cars.report])
    return cars


def show_file(connection: sa.Connection, market: MarketRow, read: "CarsReading", format: Format) -> None:
    valuer, valued = value_cars(connection, market, read.cars)
    answers = valued[list(ANSWERS)].assign(as_of=valuer.day)
    # In a file with no prices there is no verdict to replace, but the reason for doubt still belongs there.
    problems = pd.Series(read.problems, answers.index, TEXT).where(answers["fair_price"].isna())
    answers["rating"] = problems.fillna(answers["rating"]).fillna(answers["doubt"])
    given = read.table.drop(columns=answers.columns, errors="ignore")
    if format == Format.JSON:
        given = given.assign(**{name: valued[name] for name in ("year", "mileage", "price") if name in given})
    if format == Format.TABLE:
        given = valued[["id", "make", "model", "year", "mileage", "price"]].dropna(axis=1, how="all")
    show(pd.concat([given, answers], axis=1), format, [*given.columns, *ANSWER_COLUMNS])
    say(" ".join([wording.as_of(market, valuer.day), *caveats(valuer)]))


def show_typed(
    connection: sa.Connection, market: MarketRow, fields: Mapping[str, str], unit: Unit | None, format: Format
) -> None:
    valuation = value_car(connection, market, typed_car(fields, market, unit))
    reader = valuation.valuer.models.price.reader
    extras = [name.removeprefix(EXTRA) for name in (*reader.numeric_extras, *reader.text_extras)]
    if unknown := [name for name in fields if name.removeprefix(EXTRA) not in (*COLUMNS, *extras)]:
        others = f" or {', '.join(extras)}" if extras else ""
        raise ForecourtError(f"The model knows no {unknown[0]!r}: --set takes a listing field{others}.")
    _show_one(market, valuation, format)


def show_advert(
    connection: sa.Connection, market: MarketRow, url: str, price: str | None, format: Format
) -> None:
    from app.answers.adverts import Reach, car_at

    car = car_at(connection, market, url, Reach.ANY_HOST)
    prices = read_prices(connection, market, of=car) if "key" in car else None
    if price:
        car = car.assign(price=read_detail("price", price))
    _show_one(market, value_car(connection, market, car), format, prices)


def _show_one(
    market: MarketRow, valuation: Valuation, format: Format, prices: pd.DataFrame | None = None
) -> None:
    if format == Format.TABLE:
        return write_valuation(market, valuation, prices)
    if format == Format.CSV:
        show(pd.DataFrame([valuation_row(valuation)]), format)
    else:
        write_json([valuation_record(market, valuation)])
    return say(" ".join(_footnotes(market, valuation)))


def write_valuation(market: MarketRow, valuation: Valuation, prices: pd.DataFrame | None = None) -> None:
    car = valuation.car
    write(f"{phrases.car_name(car)}, {phrases.distance(car['mileage'], market.unit)}", "bold")
    _write_verdict(market, car)
    if prices is not None and len(prices):
        changes = ", ".join(
            f"{phrases.money(row.price, market.currency)} on {row.date:%Y-%m-%d}"
            for row in prices.itertuples()
        )
        write(f"Advert      {car['status']}, last seen {car['last_seen']:%Y-%m-%d}; asked {changes}")
    if odds := [
        f"{phrases.chance(car[name])} within {days} days"
        for days, name in GONE_COLUMNS.items()
        if pd.notna(car[name])
    ]:
        write(f"Gone        {', '.join(odds)}")
    if pd.notna(valuation.days_supply):
        write(f"Supply      {valuation.days_supply:.0f} days of this model at the recent pace")
    effects = [
        (effect.text, phrases.money(effect.amount, market.currency, signed=True))
        for effect in valuation.effects
    ]
    _write_section(["What moves the price", "Amount"], effects, numeric=1)
    _write_section(
        ["Comparables", "Mileage", "Price", "Status", "Link"],
        [
            (
                phrases.car_name(row),
                phrases.distance(row["mileage"], market.unit),
                phrases.money(row["price"], market.currency),
                row["status"],
                row["url"] if pd.notna(row["url"]) else "",
            )
            for _, row in valuation.comparables.iterrows()
        ],
        numeric=2,
    )
    _write_section(
        ["At a price of", *(f"Gone in {days} d" for days in GONE_COLUMNS), "Median days"],
        [
            (
                phrases.money(rung["price"], market.currency),
                *(phrases.chance(rung[name]) for name in GONE_COLUMNS.values()),
                phrases.whole(rung["median_days_left"]),
            )
            for _, rung in valuation.ladder.iterrows()
        ],
        numeric=4,
    )
    write()
    for note in [ASSOCIATION] * bool(len(valuation.ladder)) + _footnotes(market, valuation):
        write(note, "dim")


def _write_verdict(market: MarketRow, car: pd.Series) -> None:
    fair, low, high, asked = (
        phrases.money(car[name], market.currency) for name in ("fair_price", "low", "high", "price")
    )
    if pd.notna(car["doubt"]):
        write(f"No verdict  {car['doubt']}", "yellow")
    elif pd.notna(car["rating"]):
        gap = phrases.money(abs(car["price"] - car["fair_price"]), market.currency)
        side = "below" if car["price"] < car["fair_price"] else "above"
        write(f"Verdict     {car['rating']}: {asked} is {gap} {side} the fair price", "bold")
    if pd.notna(car["fair_price"]):
        label = "Fair price " if pd.isna(car["doubt"]) else "Rough guess"
        write(f"{label} {fair}; nine in ten such cars ask {low} to {high}")
    if pd.isna(car["doubt"]):
        bands = (
            f"{name.removesuffix('_from')} from {phrases.money(car[name], market.currency)}"
            for name in BAND_COLUMNS
        )
        write(f"Bands       {', '.join(bands)}")


def _write_section(header: list[str], rows: Sequence[Sequence[str]], numeric: int) -> None:
    if rows:
        write()
        write_table(table(header, rows, set(header[1 : 1 + numeric])))


def _footnotes(market: MarketRow, valuation: Valuation) -> list[str]:
    meant = [f"Did you mean {' or '.join(valuation.suggestions)}?"] if valuation.suggestions else []
    dated = f"{wording.as_of(market, valuation.valuer.day)} {phrases.ASKING}"
    return [*meant, *caveats(valuation.valuer), dated]
