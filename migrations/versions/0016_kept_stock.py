"""A dealer's terms, kept cars, and the advice that those were given."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

revision = "0016"
down_revision = "0015"


def _owner(name: str, target: str, primary_key: bool = False) -> sa.Column:
    return sa.Column(
        name, sa.Integer, sa.ForeignKey(target, ondelete="CASCADE"), primary_key=primary_key, nullable=False
    )


def upgrade() -> None:
    op.create_table(
        "dealers",
        _owner("market_id", "markets.id", primary_key=True),
        sa.Column("days", sa.Integer),
        sa.Column("holding_cost", sa.Text),
        sa.Column("column_map", JSONB, nullable=False, server_default="{}"),
    )
    op.create_table(
        "stock_cars",
        sa.Column("id", sa.Integer, sa.Identity(), primary_key=True),
        _owner("market_id", "markets.id"),
        sa.Column("facts", JSONB, nullable=False),
        *(sa.Column(name, sa.Text) for name in ("stock_number", "advert_id", "problem")),
        sa.Column("dropped", ARRAY(sa.Text), nullable=False),
        *(sa.Column(name, sa.Double) for name in ("price", "cost", "advert_price")),
        *(sa.Column(name, sa.Date) for name in ("stocked", "repriced", "left_on")),
        *(sa.Column(name, sa.Date, nullable=False) for name in ("kept_on", "unsold_on")),
    )
    op.create_table(
        "stock_advice",
        sa.Column("id", sa.Integer, sa.Identity(), primary_key=True),
        _owner("car_number", "stock_cars.id"),
        sa.Column("date", sa.Date, nullable=False),
        sa.Column("action", sa.Text, nullable=False),
        *(sa.Column(name, sa.Double) for name in ("price", "suggested_price", "days_foretold", "new_price")),
        sa.Column("ended_on", sa.Date),
        sa.Column("notified", sa.Boolean, nullable=False),
    )
