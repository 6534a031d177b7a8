"""A notebook makes a market, fills it, trains it and looks into its margins."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import forecourt
from forecourt.simulation.market import Scenario, simulate
from tests.operation.scene import query

DOCS = Path(__file__).parents[2] / "docs"
FIELDS = ["id", "make", "model", "year", "mileage", "price"]


def example(page, heading):
    section = (DOCS / page).read_text().partition(f"## {heading}\n")[2]
    return re.search(r"```python\n(.*?)```", section, re.S)[1]


def adverts():
    market = simulate(Scenario(stock=150, days=1))
    return market.snapshot(market.days[0]).listings[FIELDS]


def test_the_manuals_script_goes_from_a_frame_to_a_verdict_and_its_margins(database, tmp_path):
    adverts().to_csv(tmp_path / "adverts.csv", index=False)
    checks = """
import sys
assert valued["rating"].notna().all() and margins["version"].tolist() == [1]
assert "prefect" not in sys.modules
"""
    command = [
        sys.executable,
        "-W",
        "error",
        "-c",
        example("python.md", "From a frame to a verdict") + checks,
    ]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr


def test_adding_follows_the_rules_of_import(database):
    market, cars = forecourt.create_market("m", currency="EUR"), adverts()
    before = cars.copy()
    assert market.add(cars, date="2026-07-06")["listings"].tolist() == [len(cars)]
    assert "Nothing is new." in market.add(cars, date="2026-07-06").attrs["notes"]
    market.add(
        cars.assign(offer=cars["price"]).drop(columns="price"), "2026-07-07", mapping={"offer": "price"}
    )
    listings = market.listings()
    assert (len(listings), listings["price_changes"].sum()) == (len(cars), 0)
    assert cars.equals(before)
    with pytest.raises(forecourt.ForecourtError, match="not a list"):
        market.add([1, 2])
    with pytest.raises(forecourt.ForecourtError, match="EUR"):
        forecourt.create_market("m", currency="SEK")


def test_a_range_follows_from_the_margins(trained_market, cli):
    market = forecourt.open_market()
    worked = {"market": market}
    exec(example("analysis.md", "Margins"), worked)
    cars = worked["cars"]
    assert len(cars) > 300
    # The stored ends are in round figures.
    assert np.allclose(worked["low"], cars["low"], rtol=0.006)
    assert np.allclose(worked["high"], cars["high"], rtol=0.006)

    valued = market.value(cars[FIELDS[1:]].head(20).assign(mileage=77_777)).dropna(subset="low")
    lows = valued["fair_price"] * np.exp(valued["error_scale"] * worked["today"]["q05"])
    assert len(valued) > 10
    assert np.allclose(lows, valued["low"], rtol=0.006)

    [exported] = cli("export", "margins", "--format", "json").json
    in_view = query(trained_market, "SELECT version, q05 FROM forecourt_margins WHERE market = 'town'")
    assert in_view == [(1, pytest.approx(exported["q05"], abs=0.001))]
    assert query(trained_market, "SELECT version, champion FROM forecourt_models") == [(1, True)]
