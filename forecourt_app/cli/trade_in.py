"""`trade-in`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from forecourt import open_market
from forecourt.display.phrases import car_name, count, distance, money
from forecourt_app.cli.car_files import FileOption, read_car_file, refuse_without_file
from forecourt_app.cli.comparables import write_comparables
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
    from forecourt.valuation.trade_in import TradeIn
    from forecourt_app.answers.dealer import Appraisal
    from forecourt_app.answers.market import Market
    from forecourt_app.answers.sheets import Sheet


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
    stated = typed | pairs("--set", constants)
    refuse_without_file(file, mapping, scales, encoding)
    chosen = open_market(market)
    costs = chosen.costs(margin, preparation, holding_cost)
    if file:
        cars = read_car_file(chosen, file, mapping, scales, encoding, stated, unit)
        sheet, appraisal = chosen.appraise_all(cars, costs), None
    else:
        appraisal = chosen.appraise_typed(stated, costs, unit)
        sheet = appraisal.sheet
    if format != Format.TABLE:
        show(sheet.table, format)
    elif appraisal:
        _write_one(chosen, appraisal)
    else:
        _show_brief(sheet)
    say_each(sheet.unused + sheet.notes)


def _show_brief(sheet: "Sheet[TradeIn]") -> None:
    from forecourt.dictionary import table_named
    from forecourt_app.answers.sheets import car_facts

    cars = car_facts([line.answer.car for line in sheet.lines], ("make", "model", "year", "mileage"))
    show(cars.join(sheet.table.reset_index(drop=True)[table_named("trade_in").brief]), Format.TABLE)


def _write_one(market: "Market", appraisal: "Appraisal") -> None:
    [line] = appraisal.sheet.lines
    answer, cost = line.answer, partial(money, currency=market.currency)
    write(f"{car_name(answer.car)}, {distance(answer.car['mileage'], market.unit)}", "bold")
    if answer.reading:
        write(answer.reading)
    if line.list_price:
        days = line.expected_days
        wait = f"; half of such cars go within {count(round(days), 'day')}" if days else ""
        write(f"List at      {cost(line.list_price)}{wait}")
        costs = {"Margin": line.margin, "Preparation": line.preparation, "Holding": line.holding_cost}
        for label, amount in costs.items():
            if amount:
                write(f"{label:<12} {cost(-amount)}")
        write(f"Pay at most  {cost(line.most_to_pay)}", "bold")
        write(
            f"Range        pay {cost(line.pay_low)} for a poor one, which asks {cost(answer.low)};"
            f" {cost(line.pay_high)} for one of the best, which asks {cost(answer.high)}"
        )
    if answer.why_rough:
        write(f"Firmness     rough: {answer.why_rough}", "yellow")
    if line.reason:
        write(line.reason, "yellow")
    if appraisal.suggestions:
        write(f"Did you mean {' or '.join(appraisal.suggestions)}?", "yellow")
    write_comparables(appraisal.comparables, market.currency)
