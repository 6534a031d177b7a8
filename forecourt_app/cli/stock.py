"""`stock`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from forecourt import open_market
from forecourt.display.phrases import car_name, count
from forecourt.errors import ForecourtError
from forecourt_app.cli.car_files import read_stock_file, refuse_without_file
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
)
from forecourt_app.cli.output import show, write
from forecourt_app.messages import say, say_each

if TYPE_CHECKING:
    import pandas as pd

    from forecourt.valuation.stock import StockLine
    from forecourt.valuation.stock_notice import Undercut
    from forecourt_app.answers.market import Market


def stock(
    file: Annotated[
        Path | None,
        typer.Argument(
            help="A row for each car; a cost and a stock date if you like. Default: the kept stock."
        ),
    ] = None,
    market: MarketOption = None,
    keep: Annotated[
        bool, typer.Option("--keep", help="Store the list and the terms, for the daily flow to review.")
    ] = False,
    forget: Annotated[
        bool, typer.Option("--forget", help="Remove the kept stock, with its costs and its advice.")
    ] = False,
    days: Annotated[
        int | None,
        typer.Option("--days", "--target-days", help="Target days in stock. Default: the market's own."),
    ] = None,
    holding_cost: Annotated[
        str | None,
        typer.Option(help="What a day in stock costs, such as 15 or 0.1%. Default: 0.2% of the fair price."),
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write a .csv or .xlsx file.")] = None,
    mapping: MapOption = None,
    scales: ScaleOption = None,
    encoding: EncodingOption = None,
    constants: SetOption = None,
    unit: UnitOption = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Say which of a dealer's prices to cut, hold or raise today, and why."""
    if output and output.suffix.lower() not in (".csv", ".xlsx"):
        raise ForecourtError("Give --output a name that ends in .csv or .xlsx.")
    if output and file and output.exists() and file.exists() and output.samefile(file):
        raise ForecourtError("--output would overwrite the stock list: give it another name.")
    if forget and (file or keep or days is not None or holding_cost or output):
        raise ForecourtError("Give --forget alone, or with --market.")
    refuse_without_file(
        file, mapping, scales, encoding, give="a stock list", others={"--set": constants, "--unit": unit}
    )
    from forecourt.display.tables import to_csv, to_xlsx
    from forecourt_app.answers.dealer import summary

    chosen = open_market(market)
    if forget:
        return say("The kept stock is forgotten." if chosen.forget_stock() else "No stock was kept.")
    read = (
        read_stock_file(chosen, file, mapping, scales, encoding, pairs("--set", constants), unit)
        if file
        else None
    )
    found = chosen.review(read, days, holding_cost, keep)
    review = found.sheet
    if found.update:
        say(found.update)
    notes = review.unused + review.notes
    say(summary(review.lines), "bold")
    if output:
        is_workbook = output.suffix.lower() == ".xlsx"
        output.write_bytes(to_xlsx(review.table, notes) if is_workbook else to_csv(review.table).encode())
        say(f"Wrote {count(len(review.table), 'car')} to {output}.")
    elif format != Format.TABLE:
        show(review.table, format)
    elif review.lines:
        show(_brief(review.lines, of_file=bool(file) and not keep), format)
        _write_undercuts(chosen, found.undercuts)
        say("--output or --format csv adds each car's rivals, odds and margin.")
    return say_each(notes)


def _write_undercuts(market: "Market", undercuts: "Sequence[Undercut]") -> None:
    from forecourt.valuation.stock_notice import stock_notice

    if undercuts:
        write()
        for line in stock_notice([], undercuts, market.currency, market.unit)[1].splitlines():
            write(line)


def _brief(lines: "list[StockLine]", of_file: bool) -> "pd.DataFrame":
    import pandas as pd

    rows = [
        {
            "row": line.row if of_file and (line.needs_mending or not line.given_id) else None,
            "id": line.given_id,
            "car": car_name(line.answer.car),
            "price": line.answer.price,
            "action": line.action,
            "suggested": None if line.action == "hold" else line.suggested_price,
            "reason": f"{line.reason} ({line.answer.problem})" if line.answer.problem else line.reason,
        }
        for line in lines
    ]
    return pd.DataFrame(rows).astype({"row": "Int64"}).dropna(axis=1, how="all")
