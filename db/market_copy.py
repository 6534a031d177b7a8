"""Copying one market in from another schema, where its rows have numbers that may be taken here."""

import sqlalchemy as sa

from db.tables import metadata

# The table that each column names a row of. The largest tables have no foreign keys to say so.
_OWNERS = {
    "market_id": "markets",
    "search_id": "searches",
    "import_id": "imports",
    "snapshot_id": "snapshots",
    "watch_id": "watches",
    "car_number": "stock_cars",
}


def copy_market(connection: sa.Connection, schema: str, market_id: int) -> None:
    """Both schemas must be of this release. Tables that belong to no market are left alone."""
    theirs = {table.name: _in_schema(table, schema) for table in metadata.sorted_tables}
    conditions = {name: _belongs(source, theirs, market_id) for name, source in theirs.items()}
    owned = {name: is_its for name, is_its in conditions.items() if is_its is not None}
    shifts = {
        name: _reserve_numbers(connection, theirs[name], is_its)
        for name, is_its in owned.items()
        if "id" in theirs[name].c and metadata.tables[name].c.id.identity
    }
    for name, is_its in owned.items():
        table, owners = metadata.tables[name], _OWNERS | ({"id": name} if name in shifts else {})
        values = (
            column + shifts[owners[column.name]] if column.name in owners else column
            for column in theirs[name].c
        )
        connection.execute(table.insert().from_select(table.c.keys(), sa.select(*values).where(is_its)))
        connection.exec_driver_sql(f"ANALYZE {name}")


def _in_schema(table: sa.Table, schema: str) -> sa.TableClause:
    return sa.table(table.name, *(sa.column(column.name, column.type) for column in table.c), schema=schema)


def _belongs(
    source: sa.TableClause, theirs: dict[str, sa.TableClause], market_id: int
) -> sa.ColumnElement[bool] | None:
    """The condition for the market's rows, or None for a table that all markets share."""
    if source.name == "markets":
        return source.c.id == market_id
    if "market_id" in source.c:
        return source.c.market_id == market_id
    for column in (column for column in source.c if column.name in _OWNERS):
        owner = theirs[_OWNERS[column.name]]
        return column.in_(sa.select(owner.c.id).where(owner.c.market_id == market_id))
    return None


def _reserve_numbers(
    connection: sa.Connection, source: sa.TableClause, is_its: sa.ColumnElement[bool]
) -> int:
    """Reserve a range of ids for the source's rows, and return the offset to add to their old ids."""
    span = sa.select(sa.func.min(source.c.id), sa.func.max(source.c.id)).where(is_its)
    lowest, highest = connection.execute(span).one()
    if lowest is None:
        return 0
    # Until the transaction ends, no other writer may draw a number.
    connection.exec_driver_sql(f"LOCK TABLE {source.name} IN SHARE ROW EXCLUSIVE MODE")
    sequence = sa.func.pg_get_serial_sequence(source.name, "id")
    last = sa.func.setval(sequence, sa.func.nextval(sequence) + (highest - lowest))
    return connection.execute(sa.select(last)).scalar_one() - highest
