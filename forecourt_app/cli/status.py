"""`status`."""

from forecourt.errors import ForecourtError
from forecourt_app.cli.options import EveryMarketOption, Format, FormatOption
from forecourt_app.cli.output import show
from forecourt_app.messages import say


def status(market: EveryMarketOption = None, format: FormatOption = Format.TABLE) -> None:
    """Show each market's state. Exits with 1 if a market's searches have gone stale."""
    from forecourt_app.answers.health import market_states
    from forecourt_app.answers.schedule import daily_schedule

    states = market_states(market)
    show(states.drop(columns=["faults", "mape", "silent"]) if format == Format.TABLE else states, format)
    if states.empty:
        say("There is no market yet: start one with `forecourt add` or `forecourt import`.")
    for name, faults in states[["market", "faults"]].dropna().to_numpy():
        say(f"Market {name}: {faults}", "yellow")
    if states["searches"].any() and (trouble := daily_schedule().trouble):
        say(trouble, "yellow")
    if silent := states["market"][states["silent"]].tolist():
        raise ForecourtError(
            f"No fresh listings for {', '.join(silent)}: start `forecourt up`, or use `forecourt run`."
        )
