"""`models`."""

from typing import Annotated, Literal

import typer

from app.cli.options import Format, FormatOption, MarketOption
from app.cli.output import show
from app.messages import say
from forecourt.display.phrases import MADE_UP

BRIEF_MODELS = (
    *("version", "trained_through", "reason", "promoted", "champion"),
    *("cars", "mape", "later_mape", "coverage"),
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
    from db.connection import transaction
    from db.markets import get_market, lock_for_writing
    from db.models import list_versions, roll_back

    with transaction() as connection:
        chosen = get_market(connection, market)
        if action == "rollback":
            from db.ratings import refresh_ratings

            chosen = roll_back(connection, lock_for_writing(connection, chosen.name))
            refresh_ratings(connection, chosen)
        versions = list_versions(connection, chosen)
    show(versions, format, BRIEF_MODELS)
    if chosen.held:
        say(f"Version {chosen.champion} is held after a rollback: only `forecourt retrain` replaces it.")
    if chosen.made_up:
        say(MADE_UP)
