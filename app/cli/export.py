"""`export`."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli.options import Format, FormatOption, MarketOption
from app.cli.output import show
from app.messages import say

if TYPE_CHECKING:
    import pandas as pd
    import sqlalchemy as sa

    from db.markets import MarketRow


BRIEF_LISTINGS = (
    "id",
    "make",
    "model",
    "year",
    "mileage",
    "price",
    "status",
    "days_listed",
    "fair_price",
    "rating",
)


def export(
    what: Annotated[Literal["listings", "prices", "snapshots", "drift", "models"], typer.Argument()],
    market: MarketOption = None,
    format: FormatOption = Format.CSV,
) -> None:
    """Print a market's listings, prices, snapshots, drift measures or model versions."""
    from app.answers.wording import as_of
    from db.connection import reading
    from db.drift import list_measures
    from db.markets import get_market
    from db.models import list_versions
    from db.snapshots import list_snapshots

    read = {"listings": _listings, "prices": _prices, "snapshots": list_snapshots, "drift": list_measures}
    with reading() as connection:
        chosen = get_market(connection, market)
        rows = (read | {"models": list_versions})[what](connection, chosen)
    show(rows, format, BRIEF_LISTINGS if what == "listings" else None)
    if chosen.today:
        say(as_of(chosen))


def _listings(connection: "sa.Connection", market: "MarketRow") -> "pd.DataFrame":
    from app.answers.listing_table import listing_table
    from db.listings import rated_listings, read_rated

    return listing_table(read_rated(connection, market, rated_listings(market)).sort_values("key"))


def _prices(connection: "sa.Connection", market: "MarketRow") -> "pd.DataFrame":
    from db.listings import read_columns, read_prices

    prices = read_prices(connection, market).join(
        read_columns(connection, market, ["id", "site"]), on="listing"
    )
    return prices.sort_values(["site", "id", "date"])[["id", "date", "price", "site"]]
