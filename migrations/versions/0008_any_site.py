"""A search keeps the layout of its pages, and whether it may be fetched only from a public address."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("searches", sa.Column("layout", JSONB))
    op.add_column("searches", sa.Column("public_only", sa.Boolean, nullable=False, server_default=sa.false()))
