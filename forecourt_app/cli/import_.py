"""`import`."""

import datetime as dt
from pathlib import Path
from typing import Annotated

import typer

from forecourt.errors import ForecourtError
from forecourt_app.cli.options import (
    CurrencyOption,
    EncodingOption,
    MapOption,
    MarketOption,
    ScaleOption,
    SetOption,
    UnitOption,
    day_option,
    pairs,
    stated_scales,
)
from forecourt_app.messages import progress, say


def import_(
    paths: Annotated[list[Path], typer.Argument(help="Files, folders of dated files, or saved pages.")],
    market: MarketOption = None,
    currency: CurrencyOption = None,
    unit: UnitOption = None,
    date: Annotated[dt.date | None, day_option("--date", "The day on which the listings were seen.")] = None,
    until: Annotated[dt.date | None, day_option("--until", "Leave out later days.")] = None,
    mapping: MapOption = None,
    constants: SetOption = None,
    scales: ScaleOption = None,
    encoding: EncodingOption = None,
    site: Annotated[
        str | None, typer.Option(help="The site that the ids belong to, such as autoscout24.lu.")
    ] = None,
    replay: Annotated[bool, typer.Option("--replay", help="Pass each day through the daily flow.")] = False,
    alerts: Annotated[bool, typer.Option(help="Whether a replay sends its days' notifications.")] = True,
    replace: Annotated[bool, typer.Option("--replace", help="These files correct earlier ones.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show how they read, and store nothing.")
    ] = False,
) -> None:
    """Store listings from files and derive their history."""
    from forecourt.sources.files.options import site_named
    from forecourt.sources.files.snapshots import read_import
    from forecourt_app.answers.destinations import destination
    from forecourt_app.answers.importing import Batch
    from forecourt_app.cli import import_batch
    from forecourt_app.cli.file_reports import show_reports

    stated_currency, stated_unit = import_batch.stated_by_pages(paths) if currency is None else (None, None)
    into = destination(market, currency or stated_currency, unit or stated_unit)
    options = into.import_options(
        file_unit=unit,
        date=date,
        until=until,
        mapping=pairs("--map", mapping, split_at_last=True),
        constants=pairs("--set", constants),
        site=site_named(site),
        scales=stated_scales(scales),
        encoding=encoding,
    )
    with progress("Reading."):
        reading = read_import(paths, options)
    show_reports(reading.reports)
    if not reading.snapshots:
        raise ForecourtError(
            f"No listings were found{f' up to {until}' if until else ''}: nothing was stored."
        )
    batch = Batch(
        into,
        ", ".join(path.resolve().name for path in paths),
        reading.snapshots,
        reading.corrections,
        replace,
    )
    if dry_run:
        say(f"Dry run: {batch.summary} would go into market {into.name}. Nothing was stored.")
        if replace:
            say("A dry run does not look at what --replace would remove.")
    elif replay:
        import_batch.replay(batch, alerts)
    else:
        import_batch.store(batch)
