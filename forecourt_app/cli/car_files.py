"""Reading a user's file of cars, for the commands that take one."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from forecourt.errors import ForecourtError
from forecourt_app.cli.file_reports import show_problems
from forecourt_app.cli.options import pairs, stated_scales
from forecourt_app.messages import say

if TYPE_CHECKING:
    from forecourt.listings.record import Unit
    from forecourt.sources.files.cars import CarsReading
    from forecourt_app.answers.market import Market

FileOption = Annotated[Path | None, typer.Option(help="A file of cars: a row out for each row in.")]


def refuse_without_file(
    file: Path | None,
    mapping: list[str] | None,
    scales: list[str] | None,
    encoding: str | None,
    give: str = "--file",
    others: Mapping[str, object] | None = None,
) -> None:
    """Refuse options that say how to read a file, if no file was given. `give` names it in the message."""
    for option, given in {
        "--map": mapping,
        "--scale": scales,
        "--encoding": encoding,
        **(others or {}),
    }.items():
        if given and not file:
            raise ForecourtError(f"{option} says how to read a file: give {give} too.")


def read_car_file(
    market: "Market",
    file: Path,
    mapping: list[str] | None,
    scales: list[str] | None,
    encoding: str | None,
    constants: Mapping[str, str] | None = None,
    unit: "Unit | None" = None,
) -> "CarsReading":
    """Read a file of cars, and tell the user which rows could not be read."""
    read = market.read(file, **_reading_options(mapping, scales, encoding, constants, unit))
    show_problems([read.report])
    return read


def read_stock_file(
    market: "Market",
    file: Path,
    mapping: list[str] | None,
    scales: list[str] | None,
    encoding: str | None,
    constants: Mapping[str, str] | None = None,
    unit: "Unit | None" = None,
) -> "CarsReading":
    """Read a stock list, and show how each column was read, since a missed one changes the advice."""
    from forecourt.valuation.sheet_checks import lacking_columns

    read = market.read_stock(file, **_reading_options(mapping, scales, encoding, constants, unit))
    columns = (f"{each.column} → {each.field or 'not used'}" for each in read.report.columns)
    say(f"Read as: {'; '.join(columns)}", "dim")
    for sentence in lacking_columns(read.report):
        say(sentence, "yellow")
    show_problems([read.report])
    return read


def _reading_options(
    mapping: list[str] | None,
    scales: list[str] | None,
    encoding: str | None,
    constants: Mapping[str, str] | None,
    unit: "Unit | None",
) -> dict[str, Any]:
    columns = pairs("--map", mapping, split_at_last=True)
    return {
        "mapping": columns,
        "constants": constants,
        "unit": unit,
        "scales": stated_scales(scales),
        "encoding": encoding,
    }
