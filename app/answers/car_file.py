"""A file of cars, read in a market's terms."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from db.markets import MarketRow
from forecourt.listings.record import Unit
from forecourt.sources.files.cars import CarsReading, read_cars
from forecourt.sources.files.options import ImportOptions


def read_car_file(
    market: MarketRow,
    path: Path,
    mapping: Mapping[str, str] | None = None,
    constants: Mapping[str, str] | None = None,
    unit: Unit | None = None,
) -> CarsReading:
    options = ImportOptions(
        market.currency,
        market.unit,
        unit,
        mapping=mapping or {},
        remembered_mapping=market.column_map,
        constants=constants or {},
    )
    read, today = read_cars(path, options), market.require_today()
    # A list that is as old as the market's data counts its days in stock to the market's date.
    if today < options.today and "stocked" in read.cars and read.cars["stocked"].max() <= pd.Timestamp(today):
        return read_cars(path, replace(options, today=today))
    return read
