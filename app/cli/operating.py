"""`status` and `down`."""

from typing import Annotated

import typer

from app.cli.options import Format, FormatOption
from forecourt.errors import ForecourtError

app = typer.Typer()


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
def down() -> None:
    """Stop Forecourt's own PostgreSQL, the demo's too. The next command starts it again."""
    from app.cli.demo import demo_home
    from app.cli.output import say
    from db.server import Cluster
    from forecourt.settings import Settings

    stopped = [Cluster(home).stop() for home in (Settings().home, demo_home())]
    say("PostgreSQL has stopped." if any(stopped) else "Nothing was running.")
