"""A day's rating gets its moment and its comparables, a forecast its quickening, and all models are pruned.

Earlier models learnt from sales talk and slips, which no conversion could take out of them. Pruning keeps
their rows, and a market that loses its champion that way has a new one trained at its next question.
"""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    rated_at = sa.Column("rated_at", sa.DateTime(timezone=True), nullable=False, server_default=sa.func.now())
    op.add_column("calibrations", rated_at)
    op.add_column("calibrations", sa.Column("comparables", sa.LargeBinary))
    op.add_column("forecasts", sa.Column("quickening", sa.Double))
    op.execute("UPDATE models SET price_model = NULL, hazard_model = NULL, reference = NULL")
    op.execute("UPDATE markets SET ratings_due = true WHERE champion IS NOT NULL")
