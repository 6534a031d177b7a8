"""A user's mistake gets one sentence that says what to do."""

import json
import os
import subprocess
from importlib.metadata import version

import pytest

from tests.loopback import serve

CAR = ("--make", "Kia", "--model", "Rio", "--year", "2018", "--mileage", "80000")


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["import", "nowhere.csv"], "nowhere.csv"),
        (["import", "cars.csv", "--market", "new"], "--currency"),
        (["import", "cars.csv", "--market", "new", "--currency", "euros"], "--currency"),
        (["import", "cars.csv", "--market", "new", "--currency", "GBP"], "--unit"),
        (["import", "cars.csv", "--date", "2999-01-01"], "future"),
        (["import", "cars.csv", "--date", "1.3.2026"], "like 2026-07-01"),
        (["import", "cars.csv", "--map", "price"], "equals sign"),
        (["export", "listings", "--market", "zz"], "one of m"),
        (["value", *CAR], "forecourt retrain"),
        (["value"], "--file"),
        (["remove", "import", "9"], "forecourt list imports"),
        (["event", "add", "2026-07-01", " "], "one line"),
        (["add", "ftp://127.0.0.1/cars"], "http"),
        (["parse", "cars.csv"], "cars.csv"),
    ],
)
def test_a_mistake_gets_one_sentence(database, cli, tmp_path, monkeypatch, arguments, advice):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cars.csv").write_text("make,model,year,mileage,price\nKia,Rio,2018,80000,9000\n")
    cli("import", "cars.csv", "--market", "m", "--currency", "EUR")
    outcome = cli(*arguments, fails=True)
    assert outcome.out == ""
    [sentence] = [line for line in outcome.err.splitlines() if line != "Reading."]
    assert advice in sentence


def test_an_unreachable_database_gets_one_sentence(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("FORECOURT_DATABASE_URL", f"postgresql:///cars?host={tmp_path}")
    [sentence] = cli("status", fails=True).err.splitlines()
    assert "FORECOURT_DATABASE_URL" in sentence


def test_a_missing_openmp_library_gets_one_sentence(database, cli, program, tmp_path, monkeypatch):
    # Whether an earlier test has started a Prefect server must not choose the way that the command takes.
    monkeypatch.delenv("PREFECT_API_URL", raising=False)
    rows = (f"Kia,Rio,{2015 + n % 8},{50_001 + 700 * n},{9_000 + 500 * (n % 8) - n}\n" for n in range(150))
    (tmp_path / "cars.csv").write_text("make,model,year,mileage,price\n" + "".join(rows))
    cli("import", tmp_path / "cars.csv", "--market", "m", "--currency", "EUR")
    (tmp_path / "libgomp.so.1").write_text("not a library")
    (tmp_path / "libomp.dylib").write_text("not a library")
    hidden = dict.fromkeys(("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"), str(tmp_path))
    result = subprocess.run([program, "retrain"], env=os.environ | hidden, capture_output=True, text=True)
    assert result.returncode == 1
    *progress, sentence = result.stderr.splitlines()
    assert progress == ["Retraining market m."]
    assert "OpenMP" in sentence


def test_a_search_in_unmarked_miles_is_refused_by_a_market_in_kilometres(database, cli):
    offer = {"@type": "Offer", "price": 9000, "priceCurrency": "EUR"}
    car = {"@type": "Car", "brand": "Kia", "model": "Rio", "mileageFromOdometer": 50_000, "offers": offer}
    items = [car | {"url": f"/car/{number}"} for number in (101, 102)]
    data = json.dumps({"@context": "https://schema.org", "@type": "ItemList", "itemListElement": items})
    with serve({"/cars": f'<script type="application/ld+json">{data}</script>'}) as site:
        cli("add", site.url("/cars"), "--market", "m", "--unit", "km")
        assert "another --market for mi" in cli("add", site.url("/cars"), "--unit", "mi", fails=True).err


def test_the_release_is_named_without_a_database(cli):
    assert cli("--version").out == f"Forecourt {version('forecourt')}\n"
