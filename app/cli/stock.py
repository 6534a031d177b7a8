"""`stock`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.file_reports import show_problems
from app.cli.options import Format, FormatOption, MapOption, MarketOption, SetOption, UnitOption, pairs
from app.cli.output import show
from app.messages import say
from forecourt import open_market
from forecourt.display.phrases import car_name, chance, count
from forecourt.errors import ForecourtError

if TYPE_CHECKING:
    import pandas as pd

    from app.answers.valuations import Valuations


def stock(
    file: Annotated[Path, typer.Argument(help="A row for each car; a cost and a stock date if you like.")],
    market: MarketOption = None,
    days: Annotated[
        int | None, typer.Option("--days", "--target-days", help="Suggest a price to go in these days: 30.")
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write a .csv or .xlsx file.")] = None,
    mapping: MapOption = None,
    constants: SetOption = None,
    unit: UnitOption = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Review a dealer's stock: price against the market, rivals, supply, odds and a suggested price."""
    if output and output.suffix.lower() not in (".csv", ".xlsx"):
        raise ForecourtError("Give --output a name that ends in .csv or .xlsx.")
    if output and output.exists() and file.exists() and output.samefile(file):
        raise ForecourtError("--output would overwrite the stock list: give it another name.")
    from forecourt.display.tables import to_csv, to_xlsx
    from forecourt.valuation.stock import TARGET_DAYS

    chosen = open_market(market)
    read = chosen.read(file, pairs("--map", mapping, split_at_last=True), pairs("--set", constants), unit)
    show_problems([read.report])
    review = chosen.review(read, TARGET_DAYS if days is None else days)
    notes = review.unused + review.notes
    if output:
        is_workbook = output.suffix.lower() == ".xlsx"
        output.write_bytes(to_xlsx(review.table, notes) if is_workbook else to_csv(review.table).encode())
        say(f"Wrote {count(len(review.table), 'car')} to {output}.")
    elif format == Format.TABLE:
        show(_brief(review, read.cars["id"]), format)
        for reason, cars in review.answers["no_suggestion"].value_counts().items():
            say(f"No suggested price for {count(cars, 'car')}: {reason}")
    else:
        show(review.table, format)
    say(" ".join(notes))


def _brief(review: "Valuations", ids: "pd.Series") -> "pd.DataFrame":
    from forecourt.valuation.valuer import sure_price

    answers = review.answers
    ranks = zip(answers["price_rank"], answers["rivals"] + 1, strict=True)
    brief = answers.assign(
        id=ids,
        car=list(map(car_name, review.cars.to_dict("records"))),
        price=review.cars["price"],
        # At a glance, a rough guess would pass for a fair price.
        fair_price=sure_price(answers),
        rank=[f"{rank:.0f} of {field:.0f}" if rank > 0 else None for rank, field in ranks],
        gone_14d=answers["gone_14d"].map(chance, na_action="ignore"),
    ).rename(columns={"days_supply": "supply", "days_in_stock": "in_stock", "suggested_price": "suggested"})
    columns = ["id", "car", "price", "fair_price", "rating", "rank", "supply", "in_stock", "gone_14d"]
    return brief.filter([*columns, "suggested", "margin"]).dropna(axis=1, how="all")
