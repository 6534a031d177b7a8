"""Options that several commands share."""

import datetime as dt
from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from inspect import Parameter, signature
from typing import Annotated, Any, Literal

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


def day_option(name: str, help: str) -> typer.models.OptionInfo:
    return typer.Option(name, parser=iso_date, metavar="YYYY-MM-DD", help=help)


def pairs(option: str, given: list[str] | None, split_at_last: bool = False) -> dict[str, str]:
    """Read the NAME=VALUE arguments of a repeatable option.

    Use `split_at_last` where the name may hold an equals sign, as the name of a column may.
    """
    parts = [text.rpartition("=") if split_at_last else text.partition("=") for text in given or []]
    if not all(name.strip() and value.strip() for name, _, value in parts):
        raise ForecourtError(f"Each {option} needs a name, an equals sign and a value.")
    return {name.strip(): value.strip() for name, _, value in parts}


def stated_scales(given: list[str] | None) -> dict[str, float]:
    try:
        return {field: float(number) for field, number in pairs("--scale", given).items()}
    except ValueError:
        raise ForecourtError("Give --scale a plain number, as in --scale price=1000.") from None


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
ScaleOption = Annotated[
    list[str] | None,
    typer.Option(
        "--scale", metavar="FIELD=N", help="What a file's prices or mileages count, as in price=1000."
    ),
]
EncodingOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="A text file's encoding, such as cp1253 or shift_jis.")
]
PerYearOption = Annotated[
    str | None,
    typer.Option(
        metavar="NUMBER", help="The distance that you drive a year. Default: the market's usual one."
    ),
]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]


LOOPBACK, PORT, PREFECT_PORT = "127.0.0.1", 8000, 4200


def _time_of_day(text: str) -> dt.time:
    try:
        return dt.datetime.strptime(text, "%H:%M").time()
    except ValueError:
        raise typer.BadParameter(f"write {text!r} as a time like 05:00 or 17:30.") from None


AtOption = Annotated[
    dt.time | None,
    typer.Option(
        parser=_time_of_day,
        metavar="HH:MM",
        envvar="FORECOURT_DAILY_AT",
        help="The daily run's local time. Default: as it was last set, or 05:00.",
    ),
]
PortOption = Annotated[int, typer.Option(min=0, max=65_535, help="0 picks a free one.")]
HostOption = Annotated[
    str, typer.Option(help="The web page's. Any but loopback needs FORECOURT_WEB_PASSWORD.")
]


_Word = Annotated[str | None, typer.Option(show_default=False)]
_Bound = Annotated[str | None, typer.Option(metavar="NUMBER", show_default=False)]
# These repeat CarFilter's fields, because importing it would load pandas even for `--help`.
FILTER_OPTIONS = {
    **dict.fromkeys(("make", "model", "fuel", "gearbox", "body", "seller", "location"), _Word),
    **{f"{end}_{name}": _Bound for name in ("price", "year", "mileage") for end in ("min", "max")},
    "near": Annotated[str | None, typer.Option(metavar="TOWN", help="Only the cars around this town.")],
    "within": Annotated[
        str | None, typer.Option(metavar="NUMBER", help="How far from it, in the market's unit. Default: 50.")
    ],
}
_CAR = ("make", "model", "year", "mileage", "trim", "fuel", "gearbox", "body", "engine_cc", "power_hp")
Command = Callable[..., None]


def _with_options(options: dict[str, Any], command: Command) -> Command:
    """Add `options` to a command, which receives those that were given as a dict in its first parameter.

    For example, `deals --make Audi` calls `deals({"make": "Audi"}, ...)`.
    """

    @wraps(command)
    def run(**given: Any) -> None:
        command({name: text for name in options if (text := given.pop(name))}, **given)

    _, *parameters = signature(command).parameters.values()
    for name, option in options.items():
        parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=option))
    run.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def with_filter_options(command: Command) -> Command:
    return _with_options(FILTER_OPTIONS, command)


def with_car_options(command: Command) -> Command:
    return _with_options(dict.fromkeys(_CAR, _Word), command)
