"""The options that narrow listings down, for every command that takes a `CarFilter`."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from typing import Annotated, Any

import typer

_Word = Annotated[str | None, typer.Option(show_default=False)]
_Bound = Annotated[str | None, typer.Option(metavar="NUMBER", show_default=False)]
# CarFilter's fields. Importing them would load pandas for `--help`.
OPTIONS = {
    **dict.fromkeys(("make", "model", "fuel", "gearbox", "body", "seller", "location"), _Word),
    **{f"{end}_{name}": _Bound for name in ("price", "year", "mileage") for end in ("min", "max")},
}


def with_filter_options(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer the options in place of the command's first parameter, which gets them as a CarFilter."""

    @wraps(command)
    def run(**given: Any) -> None:
        from forecourt.valuation.filters import CarFilter

        typed = {name: given.pop(name) for name in OPTIONS}
        command(CarFilter.read(typed), **given)

    _, *parameters = signature(command).parameters.values()
    for name, option in OPTIONS.items():
        parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=option))
    run.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
