"""Listings get the chance of a cut, and deals are ranked by their merit."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for name in ("cut_14d", "gone_first_14d"):
        op.add_column("ratings", sa.Column(name, sa.Double))
    op.alter_column("deals", "score", new_column_name="merit")
    op.execute("UPDATE markets SET ratings_due = champion IS NOT NULL AND today IS NOT NULL")
    op.execute("""UPDATE calibrations SET context = context || '{"usual_endings": [{}, {}]}'""")
