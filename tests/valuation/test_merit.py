import pandas as pd

from forecourt.valuation.deals import STALE, WIDE, caution, ranks

TODAY = pd.Timestamp("2026-07-01")


def cars(**differences):
    usual = {"price": 9_000, "fair_price": 10_000, "low": 8_500, "high": 11_500, "score": 1.5, "days": 3}
    usual |= {"rating": "great", "status": "live", "gone_7d": 0.3, "gone_14d": 0.5, "posted": pd.NaT}
    table = pd.DataFrame([usual | own for own in differences.values()], list(differences))
    return table.assign(last_seen=TODAY, car_first_seen=TODAY - pd.to_timedelta(table["days"], "D"))


def test_a_sure_saving_on_a_fresh_car_ranks_first_and_a_doubtful_one_after_every_sound_deal():
    shortlist = cars(
        dearer_kind={"price": 27_000, "fair_price": 30_000},
        usual={},
        passed_over={"days": 50},
        wide={"price": 3_000, "low": 4_000, "score": 3},
        stale={"days": 200, "price": 8_000},
        fair={"price": 9_900, "rating": "fair", "score": 0.1},
        high={"price": 11_000, "rating": "high", "score": -1},
        too_good={"price": 900, "rating": "suspiciously low", "score": 9},
        gone={"status": "gone"},
        unsure={"rating": "too few comparables", "score": None},
    )
    assert pd.Series(ranks(shortlist, TODAY.date(), 0.5)).fillna(0).tolist() == [1, 2, 3, 4, 5, 6, 7, 0, 0, 0]
    assert pd.Series(caution(shortlist), shortlist.index).dropna().to_dict() == {"wide": WIDE, "stale": STALE}


def test_a_car_without_odds_goes_as_fast_as_the_others_and_one_not_seen_lately_ranks_lower():
    no_odds = {"gone_7d": None, "gone_14d": None}
    shortlist = cars(
        slightly={"price": 9_600, "score": 0.6} | no_odds, clearly={"price": 8_100, "score": 2.8}
    )
    assert ranks(shortlist, TODAY.date(), 0.5).tolist() == [2, 1]
    twins = cars(unseen={}, seen={}).assign(last_seen=[TODAY - pd.Timedelta(days=3), TODAY])
    assert ranks(twins, TODAY.date(), 0.5).tolist() == [2, 1]
