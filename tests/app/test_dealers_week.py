"""A kept stock through a real week of the daily flow, and the made-up sheets of real cars."""

import html
import re

import pandas as pd
import pytest

import forecourt
from tests.operation.inbox import open_inbox
from tests.shared_data import DATA, needs_data
from tests.web.served import served

pytestmark = [needs_data, pytest.mark.slow, pytest.mark.usefixtures("database")]

WEEK = pd.date_range("2026-07-30", periods=7).strftime("%Y-%m-%d")
TOYOTAS = ["corolla", "yaris", "auris"]


def test_a_kept_stock_goes_through_seven_real_days(cli, prefect_api, monkeypatch, tmp_path):
    for path in sorted((DATA / "panels/fi-nettiauto").glob("*.csv.gz"))[-45:]:
        day = pd.read_csv(path, dtype=str, keep_default_na=False)
        day[day["model"].isin(TOYOTAS)].to_csv(tmp_path / path.stem, index=False)
    cli("import", tmp_path, "--market", "fi", "--currency", "EUR", "--until", "2026-07-29")
    cli("retrain")
    market = forecourt.open_market()
    live = market.listings().query("status == 'live' and firmness.notna()").sample(60, random_state=0)
    sheet = live[["make", "model", "year", "mileage", "fuel", "gearbox", "price"]].assign(
        stock_number=[f"K{n}" for n in range(60)],
        cost=(0.8 * live["price"]).round(),
        days_in_stock=range(0, 120, 2),
    )
    # Half of the cars are not advertised here.
    sheet.loc[sheet.index[::2], "mileage"] += 1_234
    market.stock(sheet, days=30, keep=True)

    told = []
    with open_inbox() as inbox, served() as web:
        monkeypatch.setenv("FORECOURT_NOTIFY", inbox.url)
        for day in WEEK:
            inbox.notices.clear()
            cli("import", *tmp_path.glob(f"*{day}*"), "--replay")
            assert len(inbox.notices) <= 1
            notice = "".join(notice["message"] for notice in inbox.notices)
            rows = html.unescape(web.get("/stock").text).split("<tr>")
            for number, entry in re.findall(r"^- (K\d+), (.*)", notice, re.M):
                [row] = (row for row in rows if f">{number} ·" in row)
                assert all(figure in row for figure in re.findall(r"€[\d,]*\d|[\d,]+ km", entry))
            told += re.findall(r"^- (K\d+), .*: (cut|raise) from (\S+) to", notice, re.M)
            # The dealer follows the advice for two cars in three.
            for car in market.stock().query("action in ['cut', 'raise'] and row % 3 > 0").itertuples():
                web.post(f"/stock/cars/{car.row}", data={"price": f"{car.suggested_price:.0f}"})

    advice = market.advice()
    assert len(told) == len(set(told)) > 5
    assert advice.groupby("stock_number")["action"].nunique().max() == 1
    # Unheeded advice is replaced only by a clearly deeper cut, as the car nears its next ceiling.
    steps = advice.groupby(["stock_number", "price"])["suggested_price"].pct_change().dropna()
    assert (steps <= -0.04).all()
    assert advice[advice["followed"].fillna(False)]["stock_number"].is_unique
    assert "ask" in set(market.stock()["action"])

    aged = market.stock(DATA / "stock-sheets/aged.csv").query("days_in_stock >= 100 and action.notna()")
    assert len(aged) > 50
    assert (aged["suggested_price"].dropna() < aged["fair_price"][aged["suggested_price"].notna()]).all()
