"""What keeps a large market quick."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.drop_constraint("derivations_pkey", "derivations")
    op.create_primary_key("derivations_pkey", "derivations", ["market_id", "through"])
    for name in ("departed", "replaced"):
        op.add_column("derivations", sa.Column(name, sa.LargeBinary()))
    # Parquet is compressed already, and PostgreSQL takes a while to find that out.
    for name in ("in_play", "departed", "replaced"):
        op.execute(f"ALTER TABLE derivations ALTER {name} SET STORAGE EXTERNAL")

    op.drop_index("listings_by_model", "listings")
    op.create_index("listings_by_model", "listings", ["market_id", "model_key", "year"])
    op.drop_index("listings_open", "listings")
    is_open = sa.text("status <> 'gone' AND censored IS NULL")
    op.create_index("listings_open", "listings", ["market_id", "model_key", "year"], postgresql_where=is_open)
    is_linked = sa.text("reposted_as <> 0 OR car_first_seen < first_seen")
    op.create_index("listings_linked", "listings", [sa.text("hashtext(car)")], postgresql_where=is_linked)
    op.create_index("listings_by_url", "listings", [sa.text("hashtext(url)")])

    words = ("model_key", "fuel", "gearbox", "body", "seller", "location")
    op.create_table(
        "deals",
        sa.Column("market_id", sa.Integer(), primary_key=True),
        sa.Column("listing", sa.BigInteger(), primary_key=True),
        *(sa.Column(name, sa.Text()) for name in words),
        *(sa.Column(name, sa.Double()) for name in ("price", "year", "mileage")),
        sa.Column("car_first_seen", sa.Date()),
        sa.Column("fair_price", sa.Double()),
        sa.Column("rating", sa.Text()),
        sa.Column("score", sa.Double()),
    )
    op.execute(
        """
        INSERT INTO deals
        SELECT market_id, listing, model_key, fuel, gearbox, body, seller, location,
            price, year, mileage, car_first_seen, fair_price, rating, score
        FROM listings JOIN ratings USING (market_id, listing) JOIN markets ON markets.id = market_id
        WHERE status = 'live' AND excluded IS NULL AND coalesce(last_seen, today) >= today - 14
            AND score > 0 AND price < fair_price
        """
    )
