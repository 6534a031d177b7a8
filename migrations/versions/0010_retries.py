"""The next try of a search that met an outage, the age of a crawl's pages, and a notice's refusals."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("searches", sa.Column("failed_tries", sa.Integer, nullable=False, server_default="0"))
    op.add_column("searches", sa.Column("retry_at", sa.DateTime(timezone=True)))
    read_at = sa.Column("read_at", sa.DateTime(timezone=True), nullable=False, server_default=sa.func.now())
    op.add_column("crawl_pages", read_at)
    op.add_column("notices", sa.Column("refusals", sa.Integer, nullable=False, server_default="0"))
