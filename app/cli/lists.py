"""Printing deals and stock reviews."""

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from app.answers.deals import TOO_GOOD, Deals
from app.answers.listing_table import listing_table
from app.answers.wording import as_of
from app.cli.options import Format
from app.cli.output import show
from app.messages import say
from db.markets import MarketRow
from forecourt.display.phrases import ASKING, car_name, chance, count
from forecourt.display.tables import to_csv
from forecourt.pricing.rating import Rating

if TYPE_CHECKING:
    from app.answers.stock import StockReview

BRIEF_DEALS = ("car", "mileage", "price", "fair_price", "rating", "days_on_market", "gone_7d", "link")


def show_deals(market: MarketRow, deals: Deals, format: Format, has_more: bool) -> None:
    rows = listing_table(deals.rows)
    if format == Format.TABLE:
        rows = rows.assign(car=_names(rows), link=rows["url"].fillna(rows["id"]))
        rows["gone_7d"] = rows["gone_7d"].map(chance)
    show(rows, format, BRIEF_DEALS)
    apart = f", and {deals.suspicious:,} suspiciously low" if deals.suspicious else ""
    more = " --page shows more, and --format csv gives them all." if has_more else ""
    say(f"{count(deals.sound, 'deal')}{apart}.{more}")
    if (rows["rating"] == Rating.SUSPICIOUSLY_LOW).any():
        say(f"Suspiciously low: {TOO_GOOD}", "yellow")
    say(f"{as_of(market)} {ASKING}")


def show_stock(review: "StockReview", format: Format, output: Path | None) -> None:
    if output:
        is_workbook = output.suffix.lower() == ".xlsx"
        output.write_bytes(review.workbook() if is_workbook else to_csv(review.table).encode())
        say(f"Wrote {count(len(review.table), 'car')} to {output}.")
    elif format == Format.TABLE:
        show(_brief_stock(review), format)
        for reason, cars in review.answers["no_suggestion"].value_counts().items():
            say(f"No suggested price for {count(cars, 'car')}: {reason}")
    else:
        show(review.table, format)
    say(" ".join(review.notes))


def _brief_stock(review: "StockReview") -> pd.DataFrame:
    answers = review.answers
    ranks = zip(answers["price_rank"], answers["rivals"] + 1, strict=True)
    brief = answers.assign(
        id=review.cars["id"],
        car=_names(review.cars),
        price=review.cars["price"],
        # At a glance, a rough guess would pass for a fair price.
        fair_price=answers["fair_price"].where(review.cars["doubt"].isna()),
        rank=[f"{rank:.0f} of {field:.0f}" if pd.notna(rank) else None for rank, field in ranks],
        gone_14d=answers["gone_14d"].map(chance, na_action="ignore"),
    ).rename(columns={"days_supply": "supply", "days_in_stock": "in_stock", "suggested_price": "suggested"})
    columns = ["id", "car", "price", "fair_price", "rating", "rank", "supply", "in_stock", "gone_14d"]
    return brief.filter([*columns, "suggested", "margin"]).dropna(axis=1, how="all")


def _names(cars: pd.DataFrame) -> list[str]:
    return [car_name(car) for car in cars[["year", "make", "model", "trim"]].to_dict("records")]
