"""Each day's margins, retrains that are under way, notice targets from the web page, and three views."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

_EDGES = {
    "suspicious": "01",
    "low": "05",
    "great": "10",
    "good": "30",
    "fair": "70",
    "overpriced": "90",
    "high": "95",
}
_QUANTILES = [f"q{percent}" for percent in _EDGES.values()]
_ERRORS = [
    prefix + name
    for prefix in ("", "later_")
    for name in ("cars", "mape", "median_ape", "median_bias", "coverage")
]
# A later migration may add columns at their end, and must keep these.
VIEWS = {
    "forecourt_models": f"""
        SELECT m.name AS market, v.version, v.trained_through, v.reason, v.promoted,
            v.version IS NOT DISTINCT FROM m.champion AS champion,
            {", ".join(f"(v.errors ->> '{name}')::float8 AS {name}" for name in _ERRORS)},
            v.decision, v.rolled_back, v.price_model IS NULL AS pruned
        FROM models v
        JOIN markets m ON m.id = v.market_id
    """,
    "forecourt_margins": f"""
        SELECT m.name AS market, g.version, g.date, g.level, {", ".join(_QUANTILES)}, g.stretch, g.cars
        FROM margins g
        JOIN markets m ON m.id = g.market_id
    """,
    "forecourt_drift": """
        SELECT m.name AS market, d.date, d.version, d.feature, d.metric, d.value, d.listings::bigint, d.alarm
        FROM drift d
        JOIN markets m ON m.id = d.market_id
    """,
}


def _market() -> sa.Column:
    return sa.Column(
        "market_id", sa.Integer, sa.ForeignKey("markets.id", ondelete="CASCADE"), primary_key=True
    )


def upgrade() -> None:
    op.create_table(
        "margins",
        _market(),
        sa.Column("version", sa.Integer, primary_key=True),
        sa.Column("date", sa.Date, primary_key=True),
        *(sa.Column(name, sa.Double) for name in ("level", *_QUANTILES, "stretch")),
        sa.Column("cars", sa.BigInteger),
    )
    quantiles = ", ".join(f"(calibration -> 'quantiles' ->> '{edge}')::float8" for edge in _EDGES)
    # Until now, only the last day's margins were kept, and each version's at its training.
    for source in ("calibrations", "models WHERE promoted"):
        op.execute(f"""
            INSERT INTO margins
            SELECT market_id, version, (calibration ->> 'day')::date, (calibration ->> 'level')::float8,
                {quantiles}, coalesce((calibration ->> 'stretch')::float8, 1),
                (calibration ->> 'cars')::numeric
            FROM {source}
            ON CONFLICT DO NOTHING
        """)
    op.create_table(
        "trainings",
        _market(),
        sa.Column("started_at", sa.DateTime(timezone=True), nullable=False, server_default=sa.func.now()),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("failure", sa.Text),
    )
    op.create_table(
        "notice_targets",
        sa.Column("id", sa.Integer, sa.Identity(), primary_key=True),
        sa.Column("url", sa.Text, nullable=False, unique=True),
        sa.Column("added_at", sa.DateTime(timezone=True), nullable=False, server_default=sa.func.now()),
    )
    op.add_column("ratings", sa.Column("error_scale", sa.Double))
    op.execute("UPDATE markets SET ratings_due = true WHERE today IS NOT NULL")
    for name, query in VIEWS.items():
        op.execute(f"CREATE VIEW {name} AS {query}")
