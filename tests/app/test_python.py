"""`forecourt.open_market`, as a notebook uses it."""

import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import forecourt
from db.sightings import store_snapshots
from forecourt_app.answers import valuations
from forecourt_app.upkeep.catching_up import derive_and_rate
from tests.trained_market import LAST_DAY, NAME, SIMULATED, on_offer, show, typical_car

MANUAL = Path(__file__).parents[2] / "docs/python.md"

pytestmark = pytest.mark.usefixtures("trained_market")


@pytest.fixture
def car():
    return typical_car()[["make", "model", "year", "price"]].to_dict() | {"mileage": 81_234}


def test_the_manuals_examples_run_without_prefect(car):
    # The last section starts from an empty home, and test_from_nothing.py runs it.
    manual = MANUAL.read_text().partition("## From a frame to a verdict")[0]
    code = "\n".join(re.findall(r"```python\n(.*?)```", manual, re.S))
    for real, made_up in {"fi": NAME, "Toyota": car["make"], "Corolla": car["model"]}.items():
        code = code.replace(f'"{real}"', f'"{made_up}"')
    checks = """
import sys
assert list(valued.index) == ["grey", "red"] and valued["fair_price"].notna().all()
assert list(review["margin"]) == [3_000, 2_500]
assert len(deals) and len(listings) > len(deals)
assert "prefect" not in sys.modules
"""
    ran = subprocess.run([sys.executable, "-W", "error", "-c", code + checks], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    assert re.search(r"# (There is no .*)", code)[1] in ran.stdout


def test_a_frame_keeps_its_index_and_cells_and_is_not_changed(car):
    cars = pd.DataFrame([car, car | {"mileage": "ask"}, car], index=[7, 7, 3]).assign(note=["a", None, "c"])
    before = cars.copy()
    valued = forecourt.open_market().value(cars)
    pd.testing.assert_frame_equal(cars, before)
    pd.testing.assert_frame_equal(valued[cars.columns], before)
    assert list(valued["problem"].notna()) == list(valued["fair_price"].isna()) == [False, True, False]
    assert "mileage (1 car)" in valued.attrs["notes"][0]


def test_an_open_market_follows_new_days(car):
    market = forecourt.open_market()
    [before] = market.value(pd.DataFrame([car]))["as_of"]
    show(on_offer())
    [after] = market.value(pd.DataFrame([car]))["as_of"]
    assert (after - before).days == 1


@pytest.mark.parametrize(
    ("ask", "told"),
    [
        (lambda market: forecourt.open_market("towm"), "town"),
        (lambda market: market.value([{"make": "Ford"}]), "DataFrame"),
        (lambda market: market.value("no-such-file.csv"), "no-such-file.csv"),
        (lambda market: market.value(pd.DataFrame({"a": [1]})), "make"),
        (lambda market: market.deals(sort="cheapest"), "cheapest"),
        (lambda market: market.value(pd.DataFrame([["Kia", "Rio"]], columns=["make", "make"])), "Two"),
        (lambda market: market.deals(suspicious="no"), "suspicious"),
        (lambda market: market.deals(limit=0), "limit"),
        (lambda market: market.deals(max_price="$3000"), "USD"),
    ],
)
def test_a_mistake_raises_one_kind_of_error_that_names_it(ask, told):
    with pytest.raises(forecourt.ForecourtError, match=told):
        ask(forecourt.open_market())


def run_script(path, code):
    path.write_text(code)
    # Forecourt sets these for its own processes, and a user's shell has none of them.
    ours = ("_NUM_THREADS", "PYTHONSAFEPATH")
    environment = {name: value for name, value in os.environ.items() if not name.endswith(ours)}
    return subprocess.run([sys.executable, path], capture_output=True, text=True, env=environment)


def test_a_script_called_app_opens_a_market_and_keeps_its_own_threads(tmp_path):
    code = """
import os
import forecourt
forecourt.open_market().deals()
print([name for name in os.environ if name.endswith("_NUM_THREADS")])
"""
    ran = run_script(tmp_path / "app.py", code)
    assert (ran.returncode, ran.stdout) == (0, "[]\n"), ran.stderr


@pytest.mark.parametrize(("file", "named"), [("db.py", "db.py"), ("migrations/__init__.py", "migrations")])
def test_a_users_file_that_hides_one_of_our_packages_is_named(tmp_path, file, named):
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).touch()
    ran = run_script(tmp_path / "notes.py", "import forecourt\nforecourt.open_market()")
    assert f"{tmp_path / named} hides Forecourt's own package" in ran.stderr.splitlines()[-1]


def test_a_list_that_is_valued_in_parts_gets_the_same_answers_in_its_own_order(monkeypatch):
    market = forecourt.open_market()
    cars = on_offer()[["make", "model", "year", "mileage", "price"]].head(50)
    cars.loc[cars.index[::10], "colour"] = "tartan"
    whole = market.value(cars)
    monkeypatch.setattr(valuations, "CARS_AT_ONCE", 7)
    in_parts = market.value(cars)
    pd.testing.assert_frame_equal(in_parts, whole)
    assert in_parts.attrs == whole.attrs
    found = whole["own_advert"].dropna().str.partition(":")[2]
    assert len(found) > 30
    assert list(found) == list(found.index)


def test_an_advert_that_is_named_by_its_id_takes_a_corrected_mileage():
    market, advert = forecourt.open_market(), typical_car()
    answer = market.explain({"id": advert["id"], "mileage": f"{advert['mileage'] + 50_000:.0f}"}).answer
    assert (answer.own_advert, answer.car["year"]) == (advert["key"], advert["year"])
    assert answer.fair_price < advert["fair_price"]


def test_rivals_show_a_new_days_prices_in_a_market_that_was_already_open(car):
    market, adverts = forecourt.open_market(), on_offer()
    before = market.stock(pd.DataFrame([car]))["cheapest_rival"].item()
    cheaper = adverts.assign(price=adverts["price"] - 100 * (adverts["model"] == car["model"]))
    day = replace(SIMULATED.snapshot(LAST_DAY), day=LAST_DAY + pd.Timedelta(days=1), listings=cheaper)
    with market.writing() as connection:
        store_snapshots(connection, market.row, [day])
        derive_and_rate(connection, NAME)
    assert market.stock(pd.DataFrame([car]))["cheapest_rival"].item() == before - 100
