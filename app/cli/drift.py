"""`drift`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import Format, FormatOption, MarketOption
from app.cli.output import show
from app.messages import progress, say
from forecourt.errors import ForecourtError


def drift(
    market: MarketOption = None,
    output: Annotated[Path | None, typer.Option(help="Write Evidently's report to this HTML file.")] = None,
    kept: Annotated[bool, typer.Option("--kept", help="Write the report kept from the last alarm.")] = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """Show the latest drift and decay measures, or write Evidently's report."""
    from app.answers.wording import as_of
    from db.connection import reading
    from db.drift import list_measures, read_samples
    from db.markets import get_market
    from db.reports import read_report
    from forecourt.drift.report import evidently_report

    with reading() as connection:
        chosen = get_market(connection, market)
        chosen.require_champion()
        if output is None and not kept:
            show(list_measures(connection, chosen, since=chosen.today), format)
            return say(as_of(chosen))
        output = output or Path("drift.html")
        if not kept:
            with progress("Comparing today's stock with that of the training day."):
                html = evidently_report(*read_samples(connection, chosen))
        elif stored := read_report(connection, chosen, "drift"):
            html = stored.html
        else:
            raise ForecourtError(
                f"Market {chosen.name} has had no drift alarm: leave --kept out for today's report."
            )
    output.write_text(html, encoding="utf-8")
    return say(f"Wrote {output}.")
