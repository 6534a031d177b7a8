from dataclasses import replace

import pandas as pd
import pytest

from db.connection import reading, transaction
from db.deals import rank_deals
from db.derivation import derive
from db.markets import get_market
from db.ratings import load_valuer
from db.sightings import store_snapshots
from forecourt.pricing.model import PriceModel
from forecourt.valuation.filters import CarFilter
from tests.trained_market import LAST_DAY, NAME, SIMULATED, on_offer, rated, show

pytestmark = pytest.mark.usefixtures("trained_market")


def test_only_new_or_changed_cars_go_through_the_price_model_yet_every_answer_is_fresh(monkeypatch):
    estimated, estimate = [], PriceModel.estimate

    def noted(model, cars):
        estimated.extend(cars["id"])
        return estimate(model, cars)

    monkeypatch.setattr(PriceModel, "estimate", noted)
    before, adverts = rated(), on_offer().copy()
    driven, cut, like = adverts.index[:3]
    adverts.loc[driven, "mileage"] += 5_000
    adverts.loc[cut, "price"] -= 500
    show(pd.concat([adverts, adverts.loc[[like]].assign(id="new", mileage=12_345)]), after=3)

    assert sorted(estimated) == sorted([driven, "new"])
    for answer in ("fair_price", "high", "gone_7d"):
        assert (rated()[answer][adverts.index] != before[answer][adverts.index]).mean() > 0.5


def test_a_verdict_does_not_outlive_its_price_while_the_new_ratings_are_awaited():
    adverts, tomorrow = on_offer().copy(), LAST_DAY + pd.Timedelta(days=1)
    raised, standing = rated().query("rating == 'great'").index[:2]
    adverts.loc[raised, "price"] *= 2
    with transaction() as connection:
        market = get_market(connection, NAME)
        before = rank_deals(connection, market, CarFilter(), None, "best", 0, None)
        store_snapshots(
            connection, market, [replace(SIMULATED.snapshot(LAST_DAY), day=tomorrow, listings=adverts)]
        )
        after = rank_deals(connection, derive(connection, NAME), CarFilter(), None, "best", 0, None)
    assert list(rated()["rating"][[raised, standing]].isna()) == [True, False]
    assert len(after) == len(before) - 1


def test_the_valuer_stays_in_memory_until_the_market_is_rated_again():
    def valuer():
        with reading() as connection:
            return load_valuer(connection, get_market(connection, NAME))

    first = valuer()
    assert valuer() is first
    show(on_offer())
    assert valuer().day == first.day + pd.Timedelta(days=1)
