"""Which values a market's open listings have."""

from collections.abc import Sequence

import pandas as pd
import sqlalchemy as sa

from db.bulk import copy_out
from db.listings import of_models
from db.markets import Market
from db.tables import IS_OPEN, listings


def count_values(
    connection: sa.Connection, market: Market, groups: Sequence[Sequence[str]], of: pd.DataFrame | None = None
) -> list[pd.DataFrame]:
    """For each group of columns: the values that usable open listings have, the commonest first, with `cars`.

    One scan serves all the groups, which must share no column.
    """
    columns, cars = [listings.c[name] for group in groups for name in group], sa.func.count().label("cars")
    sets = sa.func.grouping_sets(*(sa.tuple_(*(listings.c[name] for name in group)) for group in groups))
    query = sa.select(*columns, cars).filter_by(market_id=market.id, excluded=None).where(IS_OPEN)
    query = query if of is None else query.where(of_models(of))
    counts = copy_out(connection, query.group_by(sets).order_by(cars.desc(), *columns))
    return [counts[[*group, "cars"]].dropna() for group in groups]
