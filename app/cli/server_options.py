"""The options that `up`, `web` and `pool` share."""

import datetime as dt
from typing import Annotated, Any

import typer

# Clear of the hours that a change to summer time skips or repeats. Typer parses it like a given time.
DAILY_AT: Any = "05:00"
LOOPBACK, PORT, PREFECT_PORT = "127.0.0.1", 8000, 4200


def _time_of_day(text: str) -> dt.time:
    try:
        return dt.datetime.strptime(text, "%H:%M").time()
    except ValueError:
        raise typer.BadParameter(f"write {text!r} as a time like 05:00 or 17:30.") from None


AtOption = Annotated[
    dt.time,
    typer.Option(
        parser=_time_of_day, metavar="HH:MM", envvar="FORECOURT_DAILY_AT", help="The daily run's local time."
    ),
]
PortOption = Annotated[int, typer.Option(min=0, max=65_535, help="0 picks a free one.")]
HostOption = Annotated[
    str, typer.Option(help="The web page's. Any but loopback needs FORECOURT_WEB_PASSWORD.")
]
