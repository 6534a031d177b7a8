"""History tells slips from prices, so each market's is derived again at its next question.

Listings that are gone get a partition of their own, and a held source gets a mark.
"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import REGCLASS

revision = "0013"
down_revision = "0012"

_VIEWS = ("forecourt_listings", "forecourt_prices", "forecourt_forecasts")


def upgrade() -> None:
    op.add_column("derivations", sa.Column("retracted", sa.LargeBinary))
    op.add_column("watch_marks", sa.Column("price_changes", sa.Double))
    mark = sa.Column("source_changed", sa.Boolean, nullable=False, server_default=sa.false())
    op.add_column("snapshots", mark)
    op.drop_column("listings", "absences")
    _keep_gone_listings_apart()
    op.execute("DELETE FROM derivations")
    op.execute("UPDATE markets SET ratings_due = true WHERE today IS NOT NULL")


def _keep_gone_listings_apart() -> None:
    """A table cannot be given partitions, so a new one takes its place, its indexes and its views."""
    connection = op.get_bind()
    defined = "SELECT indexdef FROM pg_indexes WHERE tablename = 'listings' AND schemaname = current_schema()"
    indexes = connection.scalars(sa.text(f"{defined} AND indexname <> 'listings_pkey'")).all()
    views = {
        name: connection.scalar(sa.select(sa.func.pg_get_viewdef(sa.cast(name, REGCLASS)))) for name in _VIEWS
    }
    op.execute("ALTER TABLE listings RENAME TO earlier_listings")
    op.execute("CREATE TABLE listings (LIKE earlier_listings) PARTITION BY LIST (status)")
    op.execute("CREATE TABLE listings_gone PARTITION OF listings FOR VALUES IN ('gone')")
    op.execute("CREATE TABLE listings_current PARTITION OF listings DEFAULT")
    op.execute("INSERT INTO listings SELECT * FROM earlier_listings ORDER BY market_id, last_seen")
    for name, query in views.items():
        connection.execute(sa.DDL(f"CREATE OR REPLACE VIEW {name} AS {query}".replace("%", "%%")))
    op.execute("DROP TABLE earlier_listings")
    op.execute("ALTER TABLE listings ADD PRIMARY KEY (market_id, listing, status)")
    for statement in indexes:
        connection.execute(sa.DDL(statement))
