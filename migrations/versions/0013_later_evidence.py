"""History tells slips from prices, so each market's is derived again at its next question."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column("derivations", sa.Column("retracted", sa.LargeBinary))
    op.add_column("watch_marks", sa.Column("price_changes", sa.Double))
    mark = sa.Column("source_changed", sa.Boolean, nullable=False, server_default=sa.false())
    op.add_column("snapshots", mark)
    op.drop_column("listings", "absences")
    op.execute("DELETE FROM derivations")
    op.execute("UPDATE markets SET ratings_due = true WHERE today IS NOT NULL")
