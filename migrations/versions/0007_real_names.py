"""Listings get a family and a version, verdicts a firmness, and every history is derived again."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    # All of these follow from the record.
    op.execute("TRUNCATE listings, prices, ratings, deals, derivations")
    op.execute("UPDATE markets SET ratings_due = today IS NOT NULL")
    op.execute("UPDATE calibrations SET estimates = NULL")
    added: dict[str, dict[str, type[sa.types.TypeEngine]]] = {
        "listings": {"family": sa.Text, "version": sa.Text, "battery_kwh": sa.Double, "inferred": sa.Text},
        "ratings": {"firmness": sa.Text},
        "deals": {
            "version": sa.Text,
            "drive": sa.Text,
            "engine_cc": sa.Double,
            "power_hp": sa.Double,
            "battery_kwh": sa.Double,
        },
    }
    for table, columns in added.items():
        for name, kind in columns.items():
            op.add_column(table, sa.Column(name, kind))
