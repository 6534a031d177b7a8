"""The next try of a search that met an outage."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("searches", sa.Column("failed_tries", sa.Integer, nullable=False, server_default="0"))
    op.add_column("searches", sa.Column("retry_at", sa.DateTime(timezone=True)))
