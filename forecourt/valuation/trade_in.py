"""What a dealer can pay for a car, working back from the price to list it at."""

from dataclasses import dataclass

import pandas as pd

from forecourt.history.record import HISTORY_COLUMNS
from forecourt.valuation.advice import usual_target
from forecourt.valuation.charges import Charge
from forecourt.valuation.valuer import Valuer, sure_price

MARGIN, NO_COST = Charge(share=0.1), Charge()
LEAST_MARGIN = 50
NOTHING_LEFT = "The margin and the costs take all that it can ask."
HAGGLING = "The list price is an asking price, so the margin must also cover any haggling."


@dataclass(frozen=True)
class Costs:
    """Each is an amount, or a share of the list price. The holding cost is that of a day."""

    margin: Charge
    preparation: Charge
    holding_cost: Charge


def trade_in(valuer: Valuer, valued: pd.DataFrame, costs: Costs) -> pd.DataFrame:
    """For each valued car. `pay_low` and `pay_high` hold if it can ask only `low`, or as much as `high`."""
    listed = sure_price(valued).map(valuer.list_price, na_action="ignore").astype(float)
    # The dealer's advert will be a fresh one, whatever the owner's has been through.
    history = valued.columns.intersection([*HISTORY_COLUMNS, "posted"]).drop("car")
    fresh = valued.assign(**valued.loc[[], history].reindex(valued.index), price=listed)
    odds = valuer.odds(fresh)
    days = odds["median_days_left"]
    # Costs run for the mean wait, which a few slow cars make longer than the median.
    waited = valuer.days_to_buyer(fresh).fillna(usual_target(valuer.context.turn))

    def deductions(price: pd.Series) -> dict[str, pd.Series]:
        return {
            "margin": price.map(costs.margin.on).round(),
            "preparation": price.map(costs.preparation.on).round(),
            "holding_cost": (price.map(costs.holding_cost.on) * waited).round(),
        }

    def most_to_pay(price: pd.Series) -> pd.Series:
        return (price - sum(deductions(price).values())).clip(lower=0).where(listed.notna())

    table = pd.DataFrame({"list_price": listed, "expected_days": days, **deductions(listed)}).assign(
        most_to_pay=most_to_pay(listed),
        pay_low=most_to_pay(valued["low"]),
        pay_high=most_to_pay(valued["high"]),
    )
    unsure = "There is no figure without a verdict: " + valued["doubt"] + "."
    return table.assign(reason=unsure.mask(table["most_to_pay"] == 0, NOTHING_LEFT))
