"""`status`, `up`, `down`, `backup`, `restore` and `notify-test`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli import pool
from app.cli.options import Format, FormatOption
from app.cli.scheduling import DAILY_AT, PREFECT_PORT, AtOption, PrefectPortOption
from app.cli.serving import LOOPBACK, PORT
from forecourt.errors import ForecourtError

app = typer.Typer()
app.add_typer(pool.app, name="pool")


@app.command()
def status(
    market: Annotated[str | None, typer.Option("--market", "-m", help="Default: every market.")] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Show each market's state. Exits with 1 if a market's searches have gone stale."""
    from app.answers.health import market_states
    from app.cli.output import say, show
    from db.connection import reading

    with reading() as connection:
        states = market_states(connection, market)
    show(states, format, [name for name in states.columns if name != "faults"])
    if states.empty:
        say("There is no market yet: start one with `forecourt add` or `forecourt import`.")
    for faults in states["faults"].dropna():
        say(faults, "yellow")
    if stale := states["market"][states["stale"]].tolist():
        raise ForecourtError(
            f"No fresh listings for {', '.join(stale)}: start `forecourt up`, or use `forecourt run`."
        )


@app.command()
def up(
    at: AtOption = DAILY_AT,
    port: Annotated[int, typer.Option(min=0, max=65_535, help="The web page's. 0 picks a free one.")] = PORT,
    host: Annotated[
        str, typer.Option(help="The web page's. Any but loopback needs FORECOURT_WEB_PASSWORD.")
    ] = LOOPBACK,
    prefect_port: PrefectPortOption = PREFECT_PORT,
) -> None:
    """Run PostgreSQL, Prefect with its UI, the daily schedule and the web page, until stopped."""
    from app.cli.supervisor import supervise

    supervise(at, host, port, prefect_port)


@app.command()
def down() -> None:
    """Stop `up` and Forecourt's own PostgreSQL, the demo's too. The next command starts PostgreSQL again."""
    from app.cli.demo import demo_home
    from app.cli.output import say
    from app.cli.running import stop_supervisor
    from db.server import Cluster
    from forecourt.settings import Settings

    stopped = [stop_supervisor(home) | Cluster(home).stop() for home in (Settings().home, demo_home())]
    say("Forecourt has stopped." if any(stopped) else "Nothing was running.")


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(help="The file to write.")],
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite the file if it exists.")] = False,
) -> None:
    """Save every market, with its history, models and searches, to one private file."""
    from app.cli.output import progress, say
    from app.wording import count
    from db.backup import back_up

    with progress(f"Writing {file}."):
        manifest = back_up(file, replace)
    say(f"Saved {count(len(manifest.markets), 'market')} in {file.stat().st_size / 2**20:,.1f} MB.")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A file from `forecourt backup`.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Erase the markets that are stored now.")
    ] = False,
) -> None:
    """Load a backup, whole or not at all."""
    from app.cli.output import progress, say
    from app.cli.running import is_up
    from db import backup
    from forecourt.settings import Settings

    if is_up(Settings().home):
        raise ForecourtError("Forecourt is up: stop it with `forecourt down`, then restore.")
    with progress(f"Reading {file}."):
        manifest = backup.restore(file, replace)
    say(f"Restored {', '.join(manifest.markets) or 'a database with no markets'}.")


@app.command()
def notify_test() -> None:
    """Send a test notice to each target in FORECOURT_NOTIFY."""
    from app.cli.output import say
    from forecourt.notifying import targets

    if not targets():
        raise ForecourtError("There is nobody to notify: set FORECOURT_NOTIFY to one or more Apprise URLs.")
    failed = []
    for number, target in enumerate(targets(), 1):
        name = f"Target {number} ({target.service or 'not an Apprise URL'})"
        if target.send("Forecourt: a test", "Failed runs, blocked sources and silences are reported here."):
            say(f"{name} took the notice.")
        else:
            failed.append(name)
    if failed:
        raise ForecourtError(f"{' and '.join(failed)} did not take the notice: check FORECOURT_NOTIFY.")
