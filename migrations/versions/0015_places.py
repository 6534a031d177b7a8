"""The towns that a market's locations have been found to be, and all models are pruned.

Earlier models learnt from sales talk and slips, which no conversion could take out of them, and lack the
market's usual distance a year. Pruning keeps their rows, and a market that loses its champion that way
has a new one trained at its next question.
"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.create_table(
        "places",
        sa.Column("market_id", sa.Integer, sa.ForeignKey("markets.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("countries", ARRAY(sa.Text), nullable=False),
        sa.Column("towns", JSONB, nullable=False),
    )
    op.execute("UPDATE models SET price_model = NULL, hazard_model = NULL, reference = NULL")
    op.execute("UPDATE markets SET ratings_due = true WHERE champion IS NOT NULL")
