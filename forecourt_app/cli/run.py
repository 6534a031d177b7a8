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
    search: Annotated[int | None, typer.Option(metavar="NUMBER", help="Crawl only this search.")] = None,
) -> None:
    """The daily flow, once: crawl, derive history, rate, check drift and retrain if that is due."""
    from forecourt_app.answers.home import all_markets, stored_market
    from tasks.connecting import connect_to_prefect

    # An unknown name, or a home with no market, is refused before Prefect starts.
    if market or not all_markets():
        stored_market(market)
    if search is not None:
        from forecourt import open_market
        from forecourt_app.answers.operating import find_search

        find_search(open_market(market), str(search))
    connect_to_prefect()
    from flows.daily import daily

    with progress("Running the daily flow."):
        daily(market, again=not pending, search=search)
    say("The daily flow is done.")
