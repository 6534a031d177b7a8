"""Reading a user's file of cars, for the commands that take one."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from forecourt.errors import ForecourtError
from forecourt_app.cli.file_reports import show_problems
from forecourt_app.cli.options import pairs, stated_scales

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
) -> None:
    for option, given in {"--map": mapping, "--scale": scales, "--encoding": encoding}.items():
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
    """Also says which of its rows could not be read."""
    read = market.read(
        file, pairs("--map", mapping, split_at_last=True), constants, unit, stated_scales(scales), encoding
    )
    show_problems([read.report])
    return read
