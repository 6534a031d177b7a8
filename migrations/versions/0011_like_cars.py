"""A day's rating gets its moment and its comparables, and a forecast its quickening."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    rated_at = sa.Column("rated_at", sa.DateTime(timezone=True), nullable=False, server_default=sa.func.now())
    op.add_column("calibrations", rated_at)
    op.add_column("calibrations", sa.Column("comparables", sa.LargeBinary))
    op.add_column("forecasts", sa.Column("quickening", sa.Double))
