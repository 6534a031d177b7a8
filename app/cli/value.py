"""`value`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import Format, FormatOption, MapOption, MarketOption, SetOption, UnitOption, pairs
from forecourt.errors import ForecourtError

Detail = Annotated[str | None, typer.Option(show_default=False)]


def value(
    url: Annotated[str | None, typer.Argument(help="An advert's address.")] = None,
    market: MarketOption = None,
    make: Detail = None,
    model: Detail = None,
    year: Detail = None,
    mileage: Detail = None,
    price: Annotated[str | None, typer.Option(help="The asking price, for a verdict.")] = None,
    trim: Detail = None,
    fuel: Detail = None,
    gearbox: Detail = None,
    body: Detail = None,
    engine_cc: Detail = None,
    power_hp: Detail = None,
    constants: SetOption = None,
    file: Annotated[Path | None, typer.Option(help="A file of cars: a row out for each row in.")] = None,
    mapping: MapOption = None,
    unit: UnitOption = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Say whether a price is fair and how fast the car will go: for a typed car, an advert or a file."""
    typed = {"make": make, "model": model, "year": year, "mileage": mileage, "price": price, "trim": trim}
    typed |= {"fuel": fuel, "gearbox": gearbox, "body": body, "engine_cc": engine_cc, "power_hp": power_hp}
    stated = {name: text for name, text in typed.items() if text is not None} | pairs("--set", constants)
    if bool(url) + bool(file) > 1 or not (url or file or stated) or (url and stated.keys() - {"price"}):
        raise ForecourtError(
            "Give one of: --make, --model, --year and --mileage; an advert's URL; or --file."
        )
    from app.cli import valuations
    from db.connection import reading
    from db.markets import get_market

    with reading() as connection:
        chosen = get_market(connection, market)
        chosen.require_champion()
        if file:
            columns = pairs("--map", mapping, split_at_last=True)
            valuations.show_file(
                connection, chosen, valuations.read_file(chosen, file, columns, stated, unit), format
            )
        elif url:
            valuations.show_advert(connection, chosen, url, price, format)
        else:
            valuations.show_typed(connection, chosen, stated, unit, format)
