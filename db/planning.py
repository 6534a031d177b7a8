"""Keeping PostgreSQL's planner from a mistake."""

from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa


@contextmanager
def joining_many(connection: sa.Connection) -> Iterator[None]:
    """For joins of many listings to their ratings.

    Until a new market has statistics, the planner expects one row of it. It then loops over one table for
    each row of the other, which takes many minutes for 100,000 listings.
    """
    connection.exec_driver_sql("SET LOCAL enable_nestloop = off")
    yield
    connection.exec_driver_sql("SET LOCAL enable_nestloop = on")
