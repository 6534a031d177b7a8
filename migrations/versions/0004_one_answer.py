"""Adverts are found by any copy of their address, and stored ratings give way to the mended rules."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

TRACKING = r"utm_\w+|\w*clid|source|(?:search|query|session)_?id"
ADDRESS_NOISE = rf"^https?://(?:www\.|m\.)?|#.*|[?&](?:{TRACKING})=[^&#]*|/(?=[?#]|$)|[?&]"


def upgrade() -> None:
    op.rename_table("outlooks", "calibrations")
    op.execute("ALTER INDEX outlooks_pkey RENAME TO calibrations_pkey")
    op.drop_index("listings_by_url", "listings")
    address = sa.func.regexp_replace(sa.func.lower(sa.column("url")), ADDRESS_NOISE, "", "g")
    op.create_index("listings_by_address", "listings", [sa.func.hashtext(address)])
    op.drop_index("listings_by_model", "listings")
    op.create_index("listings_by_model", "listings", ["market_id", "model_key", "year", "mileage"])
    op.add_column("markets", sa.Column("ratings_due", sa.Boolean, nullable=False, server_default=sa.false()))
    op.execute("UPDATE markets SET ratings_due = champion IS NOT NULL AND today IS NOT NULL")
