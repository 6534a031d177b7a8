"""What is wrong with a dealer's sheet: rows to mend, and columns that were not found."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from forecourt.display.phrases import money
from forecourt.sources.files.given import GivenCar
from forecourt.sources.files.report import FileReport

# Where a cost is over this many times the price, one of the two has a digit too many or too few.
MOST_COST_TO_PRICE = 3
_WHAT_IS_LACKING = {
    ("price",): "the price, so no car gets advice",
    ("stocked", "days_in_stock", "posted"): "the date in stock, so old stock may be missed",
    ("cost",): "the cost, so a cut may go below it",
    ("id", "url"): "the stock number",
}


def with_row_problems(cars: Sequence[GivenCar], currency: str) -> list[GivenCar]:
    """Add a `problem` to each car whose stock number is repeated, or whose cost is far above its price."""
    numbers = Counter(car.stated["id"] for car in cars if "id" in car.stated)
    checked = []
    for car in cars:
        slips = ["another car has its stock number"] if numbers[car.stated.get("id")] > 1 else []
        if has_odd_cost(car):
            times = car.stated["cost"] / car.stated["price"]
            slips.append(f"its cost of {money(car.stated['cost'], currency)} is {times:.0f} times its price")
        checked.append(replace(car, problem="; ".join(filter(None, [car.problem, *slips])) or None))
    return checked


def has_odd_cost(car: GivenCar) -> bool:
    return "price" in car.stated and car.stated.get("cost", 0) > MOST_COST_TO_PRICE * car.stated["price"]


def lacking_columns(report: FileReport) -> list[str]:
    """Warn of each useful column that was not found.

    A missing price is always reported. The others are reported only if the sheet has an unused column that
    might hold them.
    """
    fields = {column.field for column in report.columns}
    unused = [
        column.column for column in report.columns if not column.field or column.field.startswith("extra_")
    ]
    lacking = [
        what
        for names, what in _WHAT_IS_LACKING.items()
        if fields.isdisjoint(names) and (unused or "price" in names)
    ]
    sentences = [f"No column was read as {what}." for what in lacking]
    if lacking and unused:
        sentences.append(f"If it is among {', '.join(unused)}, say which with --map COLUMN=FIELD.")
    return sentences
