"""Whatever figure the exports, the Market page and the report share is the same in all three."""

import re

import pandas as pd
import pytest
from lifelines import KaplanMeierFitter

from forecourt.analysis.report.sections import SECTIONS
from forecourt.display.phrases import money, whole
from forecourt.errors import ForecourtError
from tasks.report import load_study
from tests.web.served import served, settled


def assert_same_figures(market):
    total, models = (market.segments(by=by, period="all") for by in ("market", "model"))
    total, index, spells = total.iloc[0], market.index(), market.spells().query("start_known")
    assert models[["stock", "cuts", "inflow", "outflow"]].sum().tolist() == [
        total[name] for name in ("stock", "cuts", "inflow", "outflow")
    ]
    days = []
    if len(spells):
        median = (
            KaplanMeierFitter()
            .fit(spells["duration"], spells["event"], entry=spells["entry"])
            .median_survival_time_
        )
        assert median == total["median_days"]
        days = [f"{median:.0f} days"]

    with served() as web:
        page = settled(web, f"/market?market={market.name}")
    change = f"{index['index'].dropna().iloc[-1] - 100:+z.1f}%".replace("-", "−")
    headline = [f"{total['stock']:,}", money(total["median_price"], market.currency), change, *days]
    assert re.findall(r"</dt><dd>([^<]+)", page) == headline
    shown = re.findall(r">([^<]+)</a></th>" + r'<td class="number">([^<]+)</td>' * 3, page)
    assert len(shown) > 2
    named = models.set_axis(models["make"] + " " + models["model"])
    for name, *cells in shown:
        stock, supply, reduced = named.loc[name, ["stock", "days_supply", "reduced_pct"]]
        assert cells[:2] == [f"{stock:,.0f}", whole(None if pd.isna(supply) else supply)]
        assert int(cells[2].strip("%<>&lgt;")) == pytest.approx(reduced, abs=1)

    study = load_study.fn(market.name)[-1]
    reported = SECTIONS["Time"]["The price index"](study).tables["Price index"]
    pd.testing.assert_frame_equal(reported, index[reported.columns])
    cuts = SECTIONS["Data"]["Price cuts and rises"](study).tables["Price changes"].iloc[0]
    assert [cuts["changes"], -cuts["median_change_pct"]] == pytest.approx(
        [total["cuts"], total["cut_pct"]], abs=1e-4
    )
    slopes = (
        SECTIONS["Price effects"]["Depreciation by model"](study).tables["Depreciation"].set_index("model")
    )
    assert list(-slopes["per_year_pct"]) == pytest.approx(
        list(named["depreciation_pct"][slopes.index]), abs=1e-4
    )
    if days:
        assert f"gone within {days[0]}" in SECTIONS["Liquidity"]["Survival"](study).finding
    else:
        with pytest.raises(ForecourtError):
            SECTIONS["Liquidity"]["Survival"](study)
