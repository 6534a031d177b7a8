import pandas as pd
import pytest

from forecourt.liquidity.supply import daily_flows, model_supply
from forecourt.listings.resolver import resolve
from forecourt.listings.snapshot import Kind
from tests.history.in_memory import derive_history
from tests.made_up import car, cars, shown


@pytest.fixture(scope="module")
def history():
    """One Corolla comes and one goes each day. From day 6 the files hold Yarises too, which do the same."""

    def rows(n):
        corollas = [car(k, price=9_000 if k == 25 and n > 7 else 10_000) for k in range(n, n + 30)]
        return corollas + (cars(range(100 + n, 120 + n), model="Yaris") if n >= 6 else [])

    return derive_history([shown(n, rows(n), kind=Kind.FILE) for n in range(14)])


def test_days_supply_is_stock_over_daily_exits_since_the_model_was_first_watched(history):
    supply = model_supply(history.listings, history.looked_days, history.today).set_index("model")
    assert supply["days_supply"].to_dict() == {"Corolla": 30, "Yaris": 20}
    assert supply.loc["Corolla", ["cut_share", "cut_depth"]].tolist() == pytest.approx([1 / 43, 0.1])


def test_stock_found_in_place_is_no_inflow_and_unconfirmed_outflow_is_unknown(history):
    flows = daily_flows(history)
    assert flows["stock"].tolist() == [30] * 5 + [50] * 8
    assert flows["inflow"].tolist() == [1] * 6 + [2] * 7
    assert flows["outflow"].fillna(-1).tolist() == [1] * 6 + [2] * 5 + [-1] * 2


def test_the_context_gives_a_cars_days_supply_however_it_is_spelt(patchy):
    typed = pd.DataFrame({"make": ["FABULA", "Fabula"], "model": ["meadow", "Unheard"]})
    meadow, unheard = patchy.context.days_supply(resolve(typed))
    assert meadow == pytest.approx(25, rel=0.15)
    assert pd.isna(unheard)
