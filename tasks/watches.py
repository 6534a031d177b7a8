"""Telling buyers what their watches saw."""

from uuid import uuid4

from db.connection import transaction
from db.markets import lock_for_writing
from db.notices import add_notice
from db.watches import read_news, store_marks
from forecourt.display.phrases import ASKING, MADE_UP
from forecourt.system.notifications import targets
from forecourt.valuation.digest import digest, summary
from tasks.step import step


@step
def queue_digest(market_name: str) -> int:
    """Returns its number of cars. It is stored together with its marks, so each change is told once."""
    if not targets():
        # The news waits until someone can hear it.
        return 0
    with transaction() as connection:
        market = lock_for_writing(connection, market_name)
        news, marks = read_news(connection, market)
        if len(news):
            footer = f"As of {market.today}. {ASKING}{f' {MADE_UP}' if market.made_up else ''}"
            body = f"{digest(news, market.currency, market.unit)}\n\n{footer}"
            add_notice(
                connection, market, f"watches {uuid4()}", f"Forecourt, {market.name}: {summary(news)}", body
            )
        for watch, after in marks:
            store_marks(connection, watch, after)
    return len(news)
