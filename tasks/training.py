"""A retrain, with each of its steps as a task."""

from forecourt.markets import MarketRow
from forecourt_app.upkeep.retraining import retrain
from tasks.artifacts import publish_markdown
from tasks.step import log, optional_output, step


def retrain_in_steps(market: MarketRow, reason: str, triggers: list[str]) -> int:
    retrained = retrain(market, reason, triggers, as_step=step)
    for note in retrained.notes:
        log.info("%s", note)
    with optional_output("The model card"):
        publish_markdown(market.name, "model", retrained.card)
    return retrained.version
