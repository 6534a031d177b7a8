"""Retraining a market in this process, and finding out about retrains that ran elsewhere."""

from typing import TYPE_CHECKING

from db.connection import reading
from db.listings import count_by_status, count_exclusions
from db.markets import all_markets
from db.searches import followed_searches, has_been_crawled
from db.trainings import Training, read_training
from forecourt.drift.triggers import FEWEST_CARS
from forecourt.markets import MarketRow
from forecourt_app.upkeep.catching_up import up_to_date

if TYPE_CHECKING:
    from forecourt_app.upkeep.retraining import Retrained


def retrain_market(name: str, reason: str) -> "Retrained":
    # Training is slow to import, and most questions have no use for it.
    from threadpoolctl import threadpool_limits

    from forecourt_app.upkeep.retraining import retrain

    # This may run in a user's notebook, whose numeric libraries Forecourt has left as they were.
    with threadpool_limits(1):
        return retrain(up_to_date(name), reason)


def training_of(market: MarketRow) -> Training | None:
    with reading() as connection:
        return read_training(connection, market)


def unfinished_work() -> tuple[list[MarketRow], list[MarketRow]]:
    """The markets whose first crawl is still to come, and those that a stop has left without their model."""
    to_crawl, to_train = [], []
    with reading() as connection:
        for market in all_markets(connection):
            training = read_training(connection, market)
            searches = followed_searches(connection, market)
            if not all(has_been_crawled(connection, stored.id) for stored in searches):
                to_crawl.append(market)
            elif training.is_lost if training else is_due_a_first_model(market):
                to_train.append(market)
    return to_crawl, to_train


def is_due_a_first_model(market: MarketRow) -> bool:
    if market.champion:
        return False
    with reading() as connection:
        listings = sum(count_by_status(connection, market).values())
        return listings - sum(count_exclusions(connection, market).values()) >= FEWEST_CARS
