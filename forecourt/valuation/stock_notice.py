"""The daily notice about a kept stock. It never includes a cost."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from forecourt.display.phrases import car_name, distance, money
from forecourt.valuation.advice import Action
from forecourt.valuation.digest import LOOK_ALIKES
from forecourt.valuation.stock import StockLine

# A section lists this many cars, and points to the Stock page for the rest.
LONGEST_SECTION = 15


class Undercut(NamedTuple):
    line: StockLine
    # The rival's stored number, and its columns.
    listing: int
    rival: Mapping[str, Any]


def stock_notice(
    lines: Sequence[StockLine], undercuts: Sequence[Undercut], currency: str, unit: str
) -> tuple[str, str]:
    """Return a summary for the notice's title, and its body."""
    sections = {
        "To reprice": [
            f"{line.name}: {line.action} from {money(line.answer.price, currency)} "
            f"to {money(line.suggested_price, currency)}"
            for line in lines
            if line.action != Action.ASK
        ],
        "Undercut": [
            f"{line.name} at {money(line.answer.price, currency)}: a {car_name(rival)} with "
            f"{distance(rival.get('mileage'), unit)} now asks {money(rival['price'], currency)}"
            for line, _, rival in undercuts
        ],
        "Perhaps sold": [f"{line.name}: its advert has left" for line in lines if line.action == Action.ASK],
    }
    sections = {heading: entries for heading, entries in sections.items() if entries}
    summary = ", ".join(f"{len(entries)} {heading.lower()}" for heading, entries in sections.items())
    return summary, "\n\n".join(_section(*each) for each in sections.items())


def _section(heading: str, entries: list[str]) -> str:
    shown = [f"- {' '.join(entry.split())}".translate(LOOK_ALIKES) for entry in entries[:LONGEST_SECTION]]
    more = [f"and {len(entries) - len(shown)} more on the Stock page"] if len(entries) > len(shown) else []
    return "\n".join([heading, *shown, *more])
