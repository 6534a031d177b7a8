"""Reads the cars that a user asks about, typed or in a table, in a market's terms."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypeAlias, get_args

import pandas as pd
import sqlalchemy as sa

from db.lookups import read_listing
from forecourt.errors import ForecourtError, refuse_unknown
from forecourt.listings.record import Unit
from forecourt.listings.units import units_in
from forecourt.markets import MarketRow
from forecourt.sources.files.cars import CarsReading, read_cars, read_frame
from forecourt.sources.files.given import GivenCar
from forecourt.sources.files.options import ImportOptions
from forecourt.sources.files.typed import read_figure, read_typed
from forecourt.valuation.valuer import Valuer
from forecourt_app.answers.adverts import FetchPolicy, advert_at, stated_by

# What a typed car must state, unless an advert's address does. The make may be left to the model to tell.
REQUIRED = ("make", "model", "year", "mileage")
GivenCars: TypeAlias = pd.DataFrame | str | PathLike
GivenNumber: TypeAlias = float | str | None
# The bounds of a year's distance, in km or miles. A smaller figure was meant in thousands, and not even a
# taxi goes further than the larger.
LEAST_A_YEAR, MOST_A_YEAR = 200, 200_000


def reading_options(market: MarketRow, valuer: Valuer, unit: Unit | None) -> ImportOptions:
    refuse_unknown([unit] if unit else [], get_args(Unit), "unit")
    extras = valuer.models.price.reader.extras
    return ImportOptions(
        market.currency,
        market.unit,
        unit,
        remembered_mapping=market.column_map,
        extras=extras,
        counted_to=market.today,
    )


def typed_car(
    connection: sa.Connection,
    market: MarketRow,
    valuer: Valuer,
    typed: Mapping[str, str],
    policy: FetchPolicy,
    unit: Unit | None,
) -> GivenCar:
    """Read one typed car.

    With a `url`, or with an `id` and no make or model, the car is that advert's. Any other typed facts take
    the place of the advert's.
    """
    typed = {name: text.strip() for name, text in typed.items() if text.strip()}
    options, of_advert = reading_options(market, valuer, unit), None
    if url := typed.pop("url", None):
        of_advert = advert_at(connection, market, url, policy)
    elif "id" in typed and not typed.keys() & {"make", "model"}:
        of_advert = stated_by(read_listing(connection, market, typed.pop("id"), None))
    given = read_typed(typed, options)
    if of_advert is not None:
        return replace(given, of_advert=of_advert)
    if missing := [name for name in REQUIRED[1:] if name not in typed]:
        raise ForecourtError(f"Give the car's {', '.join(missing)} too.")
    return given


def read_yearly_distance(given: GivenNumber, options: ImportOptions) -> float | None:
    if given is None or not (text := str(given).strip()):
        return None
    if options.file_unit and not units_in(text):
        text += f" {options.file_unit}"
    distance = round(read_figure("mileage", text, options, "distance a year"))
    if distance and not LEAST_A_YEAR <= distance <= MOST_A_YEAR:
        span = f"{LEAST_A_YEAR} to {MOST_A_YEAR:,} {options.unit}"
        raise ForecourtError(f"Give the distance a year as {span}, such as 15000 or 15k.")
    return distance


def table_of_cars(cars: GivenCars, options: ImportOptions) -> CarsReading:
    if not isinstance(cars, GivenCars):
        raise ForecourtError(f"Give the cars as a DataFrame or a path, not a {type(cars).__name__}.")
    return read_frame(cars, options) if isinstance(cars, pd.DataFrame) else read_cars(Path(cars), options)
