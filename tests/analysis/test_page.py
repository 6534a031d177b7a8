"""The command, and its file in a browser."""

from dataclasses import replace

import pandas as pd
import pytest

from db.connection import reading
from db.markets import get_market
from db.reports import read_report
from forecourt.analysis.report.render import render
from forecourt.analysis.report.sections import SECTIONS, write_sections
from forecourt.listings.record import with_all_columns
from tests.made_up import cars

MARKUP = "<a href='x'>A</a></script><script>x()</script>"
FORMULA = "=HYPERLINK(1)"


@pytest.fixture
def imported(cli, database, tmp_path):
    pd.DataFrame(cars(range(35))).to_csv(tmp_path / "cars.csv", index=False)
    cli(
        "import",
        tmp_path / "cars.csv",
        "--market",
        "small",
        "--currency",
        "EUR",
        "--unit",
        "km",
        "--date",
        "2026-03-01",
    )


def stored():
    with reading() as connection:
        return read_report(connection, get_market(connection, "small"), "market")


def test_the_command_stores_and_writes_the_report_without_a_champion(cli, imported, prefect_api, tmp_path):
    outcome = cli("report", "--output", tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert html == stored().html
    assert "As of 2026-03-01" in html
    assert "Made-up" not in html
    assert len(html.encode()) < 10_000_000
    assert outcome.out == ""
    assert all(title in outcome.err for title in SECTIONS)


def test_a_path_that_cannot_be_written_is_refused_before_the_work(cli, imported, tmp_path):
    for path in (tmp_path / "no such folder" / "report.html", tmp_path):
        assert "cannot be used" in cli("report", "--output", path, fails=True).err
    assert stored() is None


def test_a_failed_report_leaves_the_path_as_it_was(cli, database, tmp_path):
    (tmp_path / "old.html").write_text("old")
    for name in ("old.html", "new.html"):
        cli("report", "--market", "nowhere", "--output", tmp_path / name, fails=True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old.html": "old"}


def test_the_file_opens_offline_and_adverts_words_stay_text(market, study_of, new_page, tmp_path):
    day = market.snapshot(market.days[-1])
    rows = day.listings.head(90).assign(make=[MARKUP, FORMULA] * 45, model="Zed", title=None)
    study = study_of([replace(day, listings=with_all_columns(rows))])
    (tmp_path / "report.html").write_text(render(study, write_sections(study, print)), encoding="utf-8")

    page = new_page(("file:", "data:"), offline=True)
    page.goto((tmp_path / "report.html").as_uri(), timeout=120_000)
    assert page.locator(".js-plotly-plot").count() == page.locator("figure").count() > 5
    assert page.locator("a[download]").count() == page.locator("table").count()
    assert page.locator("svg a").count() == 0
    assert page.locator("svg text", has_text=MARKUP).count() == 1
    assert page.locator("td", has_text=MARKUP).count() > 0
    assert page.get_by_text("Made-up data").is_visible()
    with page.expect_download() as saving:
        page.locator("a[download='toy-depreciation.csv']").click()
    saved = pd.read_csv(saving.value.path())
    assert set(saved["model"]) == {f"{MARKUP} Zed", f"'{FORMULA} Zed"}
    assert saved["made_up"].all()
