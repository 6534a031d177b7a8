"""Options that several commands share."""

import datetime as dt
from enum import StrEnum
from typing import Annotated, Literal

import typer

from forecourt.errors import ForecourtError


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def iso_date(text: str) -> dt.date:
    try:
        return dt.date.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(f"write {text!r} as a date like 2026-07-01.") from None


def pairs(option: str, given: list[str] | None, split_at_last: bool = False) -> dict[str, str]:
    """The NAME=VALUE arguments of a repeatable option."""
    parts = [text.rpartition("=") if split_at_last else text.partition("=") for text in given or []]
    if not all(name.strip() and value.strip() for name, _, value in parts):
        raise ForecourtError(f"Each {option} needs a name, an equals sign and a value.")
    return {name.strip(): value.strip() for name, _, value in parts}


MarketOption = Annotated[
    str | None, typer.Option("--market", "-m", help="May be left out when there is only one.")
]
EveryMarketOption = Annotated[str | None, typer.Option("--market", "-m", help="Default: every market.")]
FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False)]
CurrencyOption = Annotated[str | None, typer.Option(help="A new market's currency, such as EUR.")]
UnitOption = Annotated[
    Literal["km", "mi"] | None, typer.Option(case_sensitive=False, help="The unit of the mileages.")
]
SourceOption = Annotated[
    str | None, typer.Option(help="The source that reads it, if not the one for its site.")
]
MapOption = Annotated[
    list[str] | None,
    typer.Option("--map", metavar="COLUMN=FIELD", help="Read a column as a field, or `ignore` it."),
]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="FIELD=VALUE", help="A value for rows that state none.")
]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
