"""`retrain`."""

from typing import Annotated

import typer

from forecourt_app.cli.options import MarketOption
from forecourt_app.messages import progress


def retrain(
    market: MarketOption = None,
    reason: Annotated[str, typer.Option(help="Stored with the new version.")] = "by hand",
) -> None:
    """Train new models, promote them if they are no worse, and rate every live listing."""
    from forecourt_app.answers.home import stored_market
    from tasks.connecting import connect_to_prefect

    chosen = stored_market(market)
    chosen.require_today()
    connect_to_prefect()
    from flows.retrain import retrain as retrain_flow

    with progress(f"Retraining market {chosen.name}."):
        retrain_flow(chosen.name, reason)
