"""`status`, `up`, `down` and `notify-test`."""

import typer

from app.cli import pool
from app.cli.options import EveryMarketOption, Format, FormatOption
from app.cli.server_options import DAILY_AT, LOOPBACK, PORT, PREFECT_PORT, AtOption, HostOption, PortOption
from forecourt.errors import ForecourtError

app = typer.Typer()
app.add_typer(pool.app, name="pool")


@app.command()
def status(
    market: EveryMarketOption = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Show each market's state. Exits with 1 if a market's searches have gone stale."""
    from app.answers.health import market_states
    from app.cli.output import show
    from app.messages import say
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
    port: PortOption = PORT,
    host: HostOption = LOOPBACK,
    prefect_port: PortOption = PREFECT_PORT,
) -> None:
    """Run PostgreSQL, Prefect with its UI, the daily schedule and the web page, until stopped."""
    from app.service.supervisor import supervise

    supervise(at, host, port, prefect_port)


@app.command()
def down() -> None:
    """Stop `up` and Forecourt's own PostgreSQL, the demo's too. The next command starts PostgreSQL again."""
    from app.cli.demo import demo_home
    from app.messages import say
    from app.service.up_lock import stop_supervisor
    from db.server import Cluster
    from forecourt.settings import Settings

    stopped = [stop_supervisor(home) | Cluster(home).stop() for home in (Settings().home, demo_home())]
    say("Forecourt has stopped." if any(stopped) else "Nothing was running.")


@app.command()
def notify_test() -> None:
    """Send a test notice to each target in FORECOURT_NOTIFY."""
    from app.messages import say
    from forecourt.system.notifications import targets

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
