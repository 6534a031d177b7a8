"""Each day's sightings by listing, what was said of new adverts, a report's data, and views for analysts."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY

revision = "0009"
down_revision = "0008"

# A later migration may add columns at their end, and must keep these.
VIEWS = {
    "forecourt_markets": """
        SELECT name AS market, currency, unit, today, made_up FROM markets
    """,
    "forecourt_listings": """
        SELECT m.name AS market, l.key, l.id, l.site, l.car, l.url, l.title, l.make, l.model, l.family,
            l.version, l.trim, l.year, l.month, l.mileage, l.fuel, l.gearbox, l.body, l.drive, l.engine_cc,
            l.power_hp, l.battery_kwh, l.colour, l.condition, l.seller, l.location, l.posted, l.equipment,
            l.heavy_damage, l.inferred, l.status, l.first_seen, coalesce(l.last_seen, m.today) AS last_seen,
            l.absent_before IS NOT NULL AS start_seen, l.censored, l.excluded, l.first_price, l.price,
            l.price_changes, r.fair_price, r.low, r.high, r.rating, r.firmness, r.gone_7d, r.gone_14d,
            r.gone_30d, r.cut_14d
        FROM listings l
        JOIN markets m ON m.id = l.market_id
        LEFT JOIN ratings r ON (r.market_id, r.listing) = (l.market_id, l.listing)
    """,
    "forecourt_prices": """
        SELECT m.name AS market, l.key, l.id, l.site, p.date, p.price
        FROM prices p
        JOIN listings l USING (market_id, listing)
        JOIN markets m ON m.id = p.market_id
    """,
    "forecourt_snapshots": """
        SELECT m.name AS market, s.day AS date, s.site, s.origin, s.kind,
            CASE WHEN s.held IS NOT NULL OR s.status = 'checked' THEN 'partial' ELSE s.status END AS status,
            s.listings, s.date_assumed
        FROM snapshots s
        JOIN markets m ON m.id = s.market_id
    """,
    "forecourt_forecasts": """
        SELECT m.name AS market, l.key, l.id, l.site, f.date, f.version, f.price, f.fair_price, f.low, f.high,
            f.rating, f.gone_7d, f.gone_14d, f.gone_30d, f.cut_14d
        FROM forecasts f
        JOIN listings l USING (market_id, listing)
        JOIN markets m ON m.id = f.market_id
    """,
}


def _market() -> sa.Column:
    return sa.Column(
        "market_id", sa.Integer, sa.ForeignKey("markets.id", ondelete="CASCADE"), primary_key=True
    )


def upgrade() -> None:
    op.create_table(
        "days",
        _market(),
        sa.Column("date", sa.Date, primary_key=True),
        sa.Column("covered", ARRAY(sa.Text), nullable=False),
        sa.Column("seen", sa.LargeBinary, nullable=False),
    )
    figures = ("price", "fair_price", "low", "high", "gone_7d", "gone_14d", "gone_30d", "cut_14d")
    op.create_table(
        "forecasts",
        _market(),
        sa.Column("date", sa.Date, primary_key=True),
        sa.Column("listing", sa.BigInteger, primary_key=True),
        sa.Column("digest", sa.BigInteger, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("rating", sa.Text),
        *(sa.Column(name, sa.Double) for name in figures),
    )
    op.add_column("reports", sa.Column("record", sa.Text))
    # `days` follows from the record, so every history is derived again.
    op.execute("TRUNCATE listings, prices, ratings, deals, derivations")
    op.execute("UPDATE markets SET ratings_due = today IS NOT NULL")
    for name, query in VIEWS.items():
        op.execute(f"CREATE VIEW {name} AS {query}")
