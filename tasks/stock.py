"""The daily review of a dealer's kept stock."""

from db.connection import transaction
from db.markets import lock_for_writing
from forecourt_app.answers.kept_stock_review import queue_stock_notice
from forecourt_app.upkeep.notifying import targets
from tasks.step import step


@step
def review_kept_stock(market_name: str) -> None:
    can_be_sent = bool(targets())
    with transaction() as connection:
        queue_stock_notice(connection, lock_for_writing(connection, market_name), can_be_sent)
