"""`retrain`."""

import sys
from typing import Annotated

import typer

from forecourt.errors import explained
from forecourt_app.cli.options import MarketOption
from forecourt_app.messages import progress, say


def retrain(
    market: MarketOption = None,
    reason: Annotated[str, typer.Option(help="Stored with the new version.")] = "by hand",
) -> None:
    """Train new models, promote them if they are no worse, and rate every live listing."""
    from forecourt_app.answers.home import stored_market
    from forecourt_app.answers.schedule import prefect_api

    chosen = stored_market(market)
    chosen.require_today()
    with progress(f"Retraining market {chosen.name}."):
        # Starting a Prefect server only to record the run would take longer than a small market's training.
        (_as_flow if prefect_api() else _directly)(chosen.name, reason)


def _as_flow(market: str, reason: str) -> None:
    from tasks.connecting import connect_to_prefect

    connect_to_prefect()
    from flows.retrain import retrain as retrain_flow

    retrain_flow(market, reason)


def _directly(market: str, reason: str) -> None:
    from forecourt_app.answers.notices import send_now
    from forecourt_app.answers.training import retrain_market

    try:
        notes = retrain_market(market, reason).notes
    except Exception as error:
        # Whoever sits at the terminal knows already.
        if not sys.stderr.isatty():
            send_now(f"Forecourt: retrain of '{market}' failed", explained(error))
        raise
    for note in notes:
        say(f"  {note}", "dim")
