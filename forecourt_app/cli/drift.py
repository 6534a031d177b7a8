"""`drift`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from forecourt import open_market
from forecourt.errors import ForecourtError
from forecourt_app.cli.options import Format, FormatOption, MarketOption
from forecourt_app.cli.output import show
from forecourt_app.messages import progress, say

if TYPE_CHECKING:
    import pandas as pd


def drift(
    market: MarketOption = None,
    output: Annotated[Path | None, typer.Option(help="Write Evidently's report to this HTML file.")] = None,
    kept: Annotated[bool, typer.Option("--kept", help="Write the report kept from the last alarm.")] = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """Show the latest drift and decay measures, or write Evidently's report."""
    from forecourt_app.answers.operating import stored_report, todays_drift_report

    chosen = open_market(market)
    chosen.row.require_champion()
    if output is None and not kept:
        measures = chosen.drift(since=chosen.row.today).sort_values("alarm", ascending=False, kind="stable")
        say(_alarms_in_words(measures), "yellow" if measures["alarm"].any() else "")
        show(measures, format)
        return say(chosen.as_of)
    if kept:
        html = stored_report(chosen, "drift")
    else:
        with progress("Comparing today's stock with that of the training day."):
            html = todays_drift_report(chosen)
    if html is None:
        raise ForecourtError(
            f"Market {chosen.name} has had no drift alarm: leave --kept out for today's report."
        )
    output = output or Path("drift.html")
    output.write_text(html, encoding="utf-8")
    return say(f"Wrote {output}.")


def _alarms_in_words(measures: "pd.DataFrame") -> str:
    from forecourt.drift.measure import Measure
    from forecourt.drift.triggers import described
    from forecourt.listings.arrays import records

    if measures.empty:
        return "Today's drift has not been measured: the daily flow does that, as does `forecourt run`."
    # Windows of different lengths may hold the same cars, and so give the same sentence.
    alarms = dict.fromkeys(map(described, records(Measure, measures[measures["alarm"]])))
    return f"Alarm: {'; '.join(alarms)}." if alarms else "There is no alarm."
