"""Watches, and what each last told."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "watches",
        sa.Column("id", sa.Integer(), sa.Identity(), primary_key=True),
        sa.Column("market_id", sa.Integer(), sa.ForeignKey("markets.id", ondelete="CASCADE"), nullable=False),
        sa.Column("filter", postgresql.JSONB()),
        sa.Column("listing", sa.BigInteger()),
        sa.Column("added_at", sa.DateTime(timezone=True), server_default=sa.func.now(), nullable=False),
        sa.UniqueConstraint("market_id", "filter"),
        sa.UniqueConstraint("market_id", "listing"),
    )
    op.create_table(
        "watch_marks",
        sa.Column(
            "watch_id", sa.Integer(), sa.ForeignKey("watches.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("listing", sa.BigInteger(), primary_key=True),
        sa.Column("price", sa.Double()),
        sa.Column("gone", sa.Boolean()),
        sa.Column("deal", sa.Boolean()),
    )
