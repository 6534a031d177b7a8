"""`retrain`, `models`, `event` and `drift`."""

import datetime as dt
from pathlib import Path
from typing import Annotated, Literal

import typer

from app.cli.options import Format, FormatOption, MarketOption, iso_date

app = typer.Typer()
events = typer.Typer(
    help="A market's calendar: retrain around a tax change or a currency move.", no_args_is_help=True
)
app.add_typer(events, name="event")

BRIEF_MODELS = (
    "version",
    "trained_through",
    "reason",
    "promoted",
    "champion",
    "cars",
    "mape",
    "later_mape",
    "coverage",
)


@app.command()
def retrain(
    market: MarketOption = None,
    reason: Annotated[str, typer.Option(help="Stored with the new version.")] = "by hand",
) -> None:
    """Train new models, promote them if they are no worse, and rate every live listing."""
    from app.messages import progress
    from db.connection import reading
    from db.markets import get_market
    from tasks.connecting import connect_to_prefect

    with reading() as connection:
        chosen = get_market(connection, market)
    chosen.require_today()
    connect_to_prefect()
    from flows.retrain import retrain as retrain_flow

    with progress(f"Retraining market {chosen.name}."):
        retrain_flow(chosen.name, reason)


@app.command()
def models(
    action: Annotated[
        Literal["rollback"] | None,
        typer.Argument(help="Return to the model before, until a person retrains."),
    ] = None,
    market: MarketOption = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """List the model versions with their errors in percent, or roll back."""
    from app.cli.output import show
    from app.messages import say
    from db.connection import transaction
    from db.markets import get_market, lock_for_writing
    from db.models import list_versions, roll_back
    from forecourt.display.phrases import MADE_UP

    with transaction() as connection:
        chosen = get_market(connection, market)
        if action == "rollback":
            from db.outlooks import refresh_outlook

            chosen = roll_back(connection, lock_for_writing(connection, chosen.name))
            refresh_outlook(connection, chosen)
        versions = list_versions(connection, chosen)
    show(versions, format, BRIEF_MODELS)
    if chosen.held:
        say(f"Version {chosen.champion} is held after a rollback: only `forecourt retrain` replaces it.")
    if chosen.made_up:
        say(MADE_UP)


@events.command("add")
def add_event(
    date: Annotated[dt.date, typer.Argument(parser=iso_date, metavar="DATE", help="As YYYY-MM-DD.")],
    text: Annotated[str, typer.Argument(help="What happens.")],
    market: MarketOption = None,
    yearly: Annotated[bool, typer.Option("--yearly", help="It comes back on this day each year.")] = False,
) -> None:
    """Retrain on this day, and again once enough later listings exist."""
    from app.messages import say
    from db import events
    from db.connection import transaction
    from db.markets import get_market
    from forecourt.drift.calendar import Event

    with transaction() as connection:
        chosen = get_market(connection, market)
        events.add_event(connection, chosen, Event(date, text.strip(), yearly))
    say(f"Market {chosen.name} has the event on {date}{' and each year after' if yearly else ''}.")


@app.command()
def drift(
    market: MarketOption = None,
    output: Annotated[Path | None, typer.Option(help="Write Evidently's report to this HTML file.")] = None,
    kept: Annotated[bool, typer.Option("--kept", help="Write the report kept from the last alarm.")] = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """Show the latest drift and decay measures, or write Evidently's report."""
    from app.answers.wording import as_of
    from app.cli.output import show
    from app.messages import progress, say
    from db.connection import reading
    from db.drift import list_measures, read_samples
    from db.markets import get_market
    from db.reports import read_report
    from forecourt.drift.report import evidently_report
    from forecourt.errors import ForecourtError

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
