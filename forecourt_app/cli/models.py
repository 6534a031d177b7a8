"""`models`."""

from typing import Annotated, Literal

import typer

from forecourt import open_market
from forecourt.display.phrases import MADE_UP
from forecourt_app.cli.options import Format, FormatOption, MarketOption
from forecourt_app.cli.output import show
from forecourt_app.messages import say

LEGEND = (
    "Half of the fair prices were within typical_error percent of the asking price. Each version is tested "
    "on other cars, so compare it only with champion_error, which is the version before on the same cars. "
    "In CSV and JSON, `mape` is the mean error out of fold; `later_` marks later cars, and `verdict_` those "
    "that got a verdict."
)


def models(
    action: Annotated[
        Literal["rollback"] | None,
        typer.Argument(help="Return to the model before, until a person retrains."),
    ] = None,
    market: MarketOption = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """List the model versions with their errors in percent, or roll back."""
    from forecourt_app.answers.operating import roll_back

    chosen = open_market(market)
    if action == "rollback":
        roll_back(chosen)
    show(chosen.models(), format, "models")
    say(LEGEND)
    if chosen.row.held:
        say(f"Version {chosen.row.champion} is held after a rollback: only `forecourt retrain` replaces it.")
    if chosen.row.made_up:
        say(MADE_UP)
