"""Listings keep their identity apart from their id, and every history is derived again by the new checks."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("snapshots", sa.Column("accepted", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("snapshots", sa.Column("findings", JSONB))
    # All of these follow from the record.
    op.execute("TRUNCATE listings, prices, ratings, deals, derivations")
    op.execute("UPDATE markets SET ratings_due = today IS NOT NULL")
    op.add_column("listings", sa.Column("key", sa.Text))
    op.add_column("listings", sa.Column("is_double", sa.Boolean))
    for name in ("wait_days", "named", "missed_at", "copy_of"):
        op.add_column("listings", sa.Column(name, sa.BigInteger))
    op.drop_index("listings_linked", "listings")
    by_car = [sa.func.hashtext(sa.column("car"))]
    op.create_index("listings_linked", "listings", by_car, postgresql_where=sa.text("(car <> key)"))
    renamed = sa.text("(named <> listing)")
    op.create_index("listings_renamed", "listings", ["market_id", "named"], postgresql_where=renamed)
