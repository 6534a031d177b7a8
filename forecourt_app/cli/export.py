"""`export` and `sql`."""

import datetime as dt
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from forecourt import open_market
from forecourt.errors import ForecourtError
from forecourt_app.cli.options import Format, MarketOption, day_option, with_filter_options
from forecourt_app.cli.output import LONGEST_TABLE, show, write
from forecourt_app.messages import say

if TYPE_CHECKING:
    import pandas as pd

Name = Literal[
    "listings", "prices", "spells", "panel", "index", "segments", "depreciation", "accuracy",
    "snapshots", "drift", "models", "margins", "advice", "dictionary",
]  # fmt: skip
FileFormat = Literal["table", "csv", "json", "parquet"]


@with_filter_options
def export(
    filters: dict[str, str],
    what: Annotated[Name, typer.Argument(help="`dictionary` gives each column's type, unit and meaning.")],
    market: MarketOption = None,
    format: Annotated[
        FileFormat | None, typer.Option(case_sensitive=False, help="Default: that of --output, or csv.")
    ] = None,
    output: Annotated[Path | None, typer.Option(help="A file to write, in place of standard output.")] = None,
    since: Annotated[dt.date | None, day_option("--since", "Only rows from this day on.")] = None,
    until: Annotated[dt.date | None, day_option("--until", "Only rows up to this day.")] = None,
    as_of: Annotated[dt.date | None, day_option("--as-of", "As the table could be known that day.")] = None,
    columns: Annotated[str | None, typer.Option(metavar="NAME,NAME", help="Only these columns.")] = None,
    by: Annotated[
        Literal["market", "make", "model"] | None,
        typer.Option(help="What the rows of `index` and `segments` are for."),
    ] = None,
    period: Annotated[
        Literal["day", "week", "month", "all"] | None, typer.Option(help="Of `segments`. Default: month.")
    ] = None,
) -> None:
    """Print one of a market's tables: its adverts, their history, its prices or its models' record."""
    format = _chosen_format(format, output)
    how = {"since": since, "until": until, "as_of": as_of, "columns": columns, "by": by, "period": period}
    with ExitStack() as reading:
        if what != "dictionary":
            found = reading.enter_context(open_market(market).exporting(what, **how, **filters))
            parts, notes = found.parts, found.notes
        elif filters or any(how.values()):
            raise ForecourtError("The dictionary takes only --format and --output.")
        else:
            from forecourt.dictionary import dictionary_table

            parts, notes = iter([dictionary_table()]), []
        if format == "table":
            _show_first(parts, None if columns or what == "dictionary" else what)
        else:
            _write(parts, format, output)
    for note in notes:
        say(note)


def sql() -> None:
    """Print the address at which SQL, R and BI tools can read Forecourt's views, and nothing else."""
    from forecourt_app.answers.home import open_views

    access = open_views()
    write(access.url)
    say(f"The views are {', '.join(access.views)}.")
    if access.setup is None:
        say('Try psql "$(forecourt sql)". Only you can reach its socket, which moves at each restart.')
    else:
        say("The server is your own. Have its administrator run this once, and the grant after a restore:")
        say(access.setup)


def _chosen_format(format: FileFormat | None, output: Path | None) -> FileFormat:
    by_suffix: dict[str, FileFormat] = {".csv": "csv", ".json": "json", ".parquet": "parquet"}
    if output and not format and output.suffix.lower() not in by_suffix:
        raise ForecourtError("End the file's name with .csv, .json or .parquet, or give --format.")
    format = format or (by_suffix[output.suffix.lower()] if output else "csv")
    if output and (
        format == "table" or not output.parent.is_dir() or (output.exists() and not output.is_file())
    ):
        raise ForecourtError("--output takes a file in a folder that exists, as csv, json or parquet.")
    if format == "parquet" and not output and sys.stdout.isatty():
        raise ForecourtError("Parquet is not text: give --output FILE, or redirect it.")
    return format


def _show_first(parts: Iterator["pd.DataFrame"], kind: str | None) -> None:
    import pandas as pd

    shown = next(parts)
    while len(shown) <= LONGEST_TABLE and (part := next(parts, None)) is not None:
        shown = pd.concat([shown, part])
    if next(parts, None) is None:
        return show(shown, Format.TABLE, kind)
    show(shown.head(LONGEST_TABLE), Format.TABLE, kind)
    return say(f"These are the first {LONGEST_TABLE} rows; --format csv gives them all.")


def _write(parts: Iterator["pd.DataFrame"], format: str, output: Path | None) -> None:
    from forecourt.display.streams import WRITERS

    if output is None:
        WRITERS[format](parts, sys.stdout.buffer)
        sys.stdout.buffer.flush()
        return
    # The file gets its real name only once it is whole, so a failed export leaves no half of one.
    draft = output.with_name(f".{output.name}.part")
    try:
        with draft.open("wb") as file:
            WRITERS[format](parts, file)
        draft.replace(output)
    finally:
        draft.unlink(missing_ok=True)
    say(f"Wrote {output}.")
