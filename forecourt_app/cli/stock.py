"""`stock`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from forecourt import open_market
from forecourt.display.phrases import car_name, count
from forecourt.errors import ForecourtError
from forecourt_app.cli.car_files import read_car_file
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
from forecourt_app.cli.output import show
from forecourt_app.messages import say, say_each

if TYPE_CHECKING:
    import pandas as pd

    from forecourt.valuation.stock import StockLine


def stock(
    file: Annotated[Path, typer.Argument(help="A row for each car; a cost and a stock date if you like.")],
    market: MarketOption = None,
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
    if output and output.exists() and file.exists() and output.samefile(file):
        raise ForecourtError("--output would overwrite the stock list: give it another name.")
    from forecourt.display.tables import to_csv, to_xlsx

    chosen = open_market(market)
    read = read_car_file(chosen, file, mapping, scales, encoding, pairs("--set", constants), unit)
    review = chosen.review(read, days, holding_cost)
    notes = review.unused + review.notes
    if output:
        is_workbook = output.suffix.lower() == ".xlsx"
        output.write_bytes(to_xlsx(review.table, notes) if is_workbook else to_csv(review.table).encode())
        say(f"Wrote {count(len(review.table), 'car')} to {output}.")
    elif format == Format.TABLE:
        show(_brief(review.lines), format)
        say("--output or --format csv adds each car's rivals, odds and margin.")
    else:
        show(review.table, format)
    say_each(notes)


def _brief(lines: "list[StockLine]") -> "pd.DataFrame":
    import pandas as pd

    rows = [
        {
            "row": line.row,
            "id": line.given_id,
            "car": car_name(line.answer.car),
            "price": line.answer.price,
            "action": line.action,
            "suggested": None if line.action == "hold" else line.suggested_price,
            "reason": f"{line.reason} ({line.answer.problem})" if line.answer.problem else line.reason,
        }
        for line in lines
    ]
    return pd.DataFrame(rows).dropna(axis=1, how="all")
