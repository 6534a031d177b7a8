"""Rating the live listings."""

from db.connection import transaction
from db.markets import lock_for_writing
from db.outlooks import refresh_outlook
from tasks.step import step


@step
def rate_listings(market_name: str) -> int:
    with transaction() as connection:
        return refresh_outlook(connection, lock_for_writing(connection, market_name))
