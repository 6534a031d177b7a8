"""Odds that the history cannot back are withheld, with the reason."""

from dataclasses import replace

import pytest

from forecourt.liquidity.backtest import why_failed
from forecourt.liquidity.spells import spells
from forecourt.simulation.market import Scenario, simulate
from tests.history.in_memory import derive_history
from tests.liquidity.conftest import Watched


def backtest(days, listings=2_000, gone=0.4, predicted=0.4, auc=0.65, brier=0.25):
    figures = {"listings": listings, "gone": gone, "predicted": predicted, "auc": auc, "brier": brier}
    return {f"{name}_{days}d": figure for name, figure in figures.items()}


@pytest.mark.parametrize(
    ("figures", "failure"),
    [
        ({}, None),
        ({"predicted": 0.6}, "40% of cars went within 14 days, against 60% foretold"),
        ({"auc": 0.5}, "they told which cars went within 14 days hardly better than chance (AUC 0.50)"),
        ({"auc": 0.5, "brier": 0.24}, None),
        ({"listings": 40, "predicted": 0.52, "auc": 0.5}, None),
    ],
)
def test_odds_fail_beyond_what_chance_explains_and_so_do_longer_untested_ones(figures, failure):
    errors = backtest(14, **figures)
    assert [why_failed(errors, days) for days in (7, 14, 30)] == [None, failure, failure]


def test_failed_odds_give_way_to_their_reason(patchy):
    model = replace(patchy.model, errors=backtest(7) | backtest(14, predicted=0.6))
    answered = patchy.odds(patchy.live, model).notna().all()
    assert answered[["gone_7d", "gone_14d", "gone_30d", "median_days_left"]].tolist() == [
        True,
        False,
        False,
        False,
    ]
    assert "backtest failed" in model.why_empty(30, patchy.context)
    assert patchy.outlook(patchy.live, model).forecast is None


@pytest.mark.parametrize(("days_apart", "files", "horizons"), [(7, 10, (7, 14, 30)), (30, 5, (30,))])
def test_weekly_and_monthly_files_give_odds_at_their_own_resolution(days_apart, files, horizons):
    market = simulate(Scenario(stock=1_500, days=1 + days_apart * (files - 1), repost_share=0))
    watched = Watched(market, derive_history(map(market.snapshot, market.days[::-days_apart])))
    assert watched.model.horizons == horizons
    for days in horizons:
        happened = (watched.days_until("end") <= days).mean()
        assert watched.odds(watched.live)[f"gone_{days}d"].mean() == pytest.approx(happened, abs=0.05)
    assert (watched.model.why_empty(7, watched.context) is None) == (7 in horizons)


def test_a_source_that_flickers_for_weeks_gives_no_odds(young):
    history = replace(young.history, listings=young.history.listings.assign(wait_days=20))
    watched = Watched(young.market, history)
    assert watched.odds(watched.live).isna().all(axis=None)
    assert spells(history).cars.empty
    assert watched.context.supply["days_supply"].isna().all()
    assert "no exit can be dated" in watched.model.why_empty(7, watched.context)
