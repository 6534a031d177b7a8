"""`trade-in`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from forecourt import open_market
from forecourt.display.phrases import ROUGH, car_name, count, distance, money
from forecourt_app.cli.car_files import FileOption, read_car_file, refuse_without_file
from forecourt_app.cli.options import (
    EncodingOption,
    Format,
    FormatOption,
    MapOption,
    MarketOption,
    ScaleOption,
    SetOption,
    UnitOption,
    pairs,
    with_car_options,
)
from forecourt_app.cli.output import show, write
from forecourt_app.messages import say_each

if TYPE_CHECKING:
    from forecourt_app.answers.market import Market
    from forecourt_app.answers.valuations import Valuations

BRIEF = ("list_price", "expected_days", "most_to_pay", "pay_low", "pay_high", "reason")


@with_car_options
def trade_in(
    typed: dict[str, str],
    market: MarketOption = None,
    margin: Annotated[
        str | None, typer.Option(help="Such as 1500, or 12% of the list price. Default: 10%.")
    ] = None,
    preparation: Annotated[
        str | None, typer.Option("--preparation", "--prep", help="What it costs to make the car ready.")
    ] = None,
    holding_cost: Annotated[
        str | None, typer.Option(help="What a day in stock costs, if the margin does not cover it.")
    ] = None,
    constants: SetOption = None,
    file: FileOption = None,
    mapping: MapOption = None,
    scales: ScaleOption = None,
    encoding: EncodingOption = None,
    unit: UnitOption = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Say what to list a car at, how long it will take, and the most to pay for it."""
    from forecourt_app.answers.dealer import appraise

    stated = typed | pairs("--set", constants)
    refuse_without_file(file, mapping, scales, encoding)
    chosen = open_market(market)
    costs = chosen.costs(margin, preparation, holding_cost)
    if file:
        valued = chosen.valuations(read_car_file(chosen, file, mapping, scales, encoding, stated, unit))
    else:
        valued = chosen.value_typed(stated, unit=unit)
    found = appraise(valued, costs)
    if format != Format.TABLE:
        show(found.table, format)
    elif file:
        show(found.cars[["make", "model", "year", "mileage"]].join(found.answers[list(BRIEF)]), format)
    else:
        _write_one(chosen, found)
    say_each(found.unused + found.notes)


def _write_one(market: "Market", found: "Valuations") -> None:
    car, cost = found.first, partial(money, currency=market.currency)
    write(f"{car_name(car)}, {distance(car['mileage'], market.unit)}", "bold")
    if found.reading:
        write(found.reading)
    if car["list_price"]:
        days = car["expected_days"]
        wait = f"; half of such cars go within {count(round(days), 'day')}" if days else ""
        write(f"List at      {cost(car['list_price'])}{wait}")
        costs = {"Margin": "margin", "Preparation": "preparation", "Holding": "holding_cost"}
        for label, name in costs.items():
            if car[name]:
                write(f"{label:<12} {cost(-car[name])}")
        write(f"Pay at most  {cost(car['most_to_pay'])}", "bold")
        write(
            f"Range        {cost(car['pay_low'])} for a poor one, which asks {cost(car['low'])};"
            f" {cost(car['pay_high'])} for one of the best, which asks {cost(car['high'])}"
        )
    if car["firmness"] == "rough":
        write(f"Firmness     {ROUGH}", "yellow")
    if car["reason"]:
        write(car["reason"], "yellow")
    if meant := found.suggestions:
        write(f"Did you mean {' or '.join(meant)}?", "yellow")
