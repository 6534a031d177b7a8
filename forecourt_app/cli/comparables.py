"""The table of comparables that `value` and `trade-in` print."""

from collections.abc import Mapping, Sequence
from typing import Any

from forecourt.display.phrases import money
from forecourt_app.cli.output import write, write_table


def write_comparables(comparables: Sequence[Mapping[str, Any]], currency: str) -> None:
    if not comparables:
        return
    rows = [
        (
            money(other["price"], currency),
            money(other["adjusted_price"], currency),
            other["differs"] or "nothing stated",
            other["status"],
            other.get("url") or other.get("id", ""),
        )
        for other in comparables
    ]
    header = ["Like cars ask", "As this car", "Differences and details", "Status", "Advert"]
    write()
    write_table(header, rows, numeric=set(header[:2]))
