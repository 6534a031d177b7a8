"""Keep a quick copy of the listings in play."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("derivations", sa.Column("in_play", sa.LargeBinary(), nullable=False, server_default=""))
    op.execute("UPDATE derivations SET through = '9999-01-01'")
