"""`run`."""

from typing import Annotated

import typer

from forecourt_app.cli.options import EveryMarketOption
from forecourt_app.messages import progress, say


def run(
    market: EveryMarketOption = None,
    pending: Annotated[
        bool, typer.Option("--pending", help="Crawl only what has no complete snapshot today.")
    ] = False,
) -> None:
    """The daily flow, once: crawl, derive history, rate, check drift and retrain if that is due."""
    from db.connection import reading
    from db.markets import all_markets, get_market
    from tasks.connecting import connect_to_prefect

    with reading() as connection:
        if market or not all_markets(connection):
            get_market(connection, market)
    connect_to_prefect()
    from flows.daily import daily

    with progress("Running the daily flow."):
        daily(market, again=not pending)
    say("The daily flow is done.")
