import re
import tomllib
from pathlib import Path

import pytest

from forecourt.errors import ForecourtError
from forecourt.sources.registry import all_sources, read_saved_page, source_for_url, source_named
from tests.crawling.made_up_sites import car, item_list, run
from tests.loopback import serve
from tests.sources import samples

MANUAL = Path(__file__).parents[2] / "docs" / "sources.md"


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://www.autoscout24.lu/lst/bmw", ("autoscout24", "autoscout24.lu", "EUR", "km")),
        ("https://www.autotrader.ca/cars/bmw", ("autoscout24", "autotrader.ca", "CAD", "km")),
        ("https://WWW.SS.COM/lv/transport/cars/", ("ss-lv", "ss.lv", "EUR", "km")),
        ("https://exchangeandmart.co.uk/", ("exchangeandmart", "exchangeandmart.co.uk", "GBP", "mi")),
    ],
)
def test_an_address_gives_its_source_site_currency_and_unit(url, expected):
    source = source_for_url(url)
    assert (source.name, source.site(url), source.currency_at(url), source.unit) == expected


def test_a_host_that_only_looks_like_a_known_one_is_unknown():
    assert source_for_url("https://arabam.com.cars.example/") is None


def test_an_unknown_source_is_refused_with_the_choices():
    with pytest.raises(ForecourtError, match="choose one of any-site, arabam"):
        source_named("autoscout")


def test_a_saved_page_takes_its_site_from_the_browsers_note_and_is_masked(tmp_path):
    note = "<!-- saved from url=(0028)https://www.cars.example/cars -->"
    (tmp_path / "cars.html").write_text(note + item_list([car(1, name="Ford Focus, call 07700 900123")]))
    saved = read_saved_page(tmp_path / "cars.html")
    assert (saved.source, saved.site) == ("any-site", "cars.example")
    assert (saved.page.listings[0].url, saved.page.listings[0].title) == (
        "https://www.cars.example/car/1",
        "Ford Focus",
    )


def test_a_saved_page_in_a_design_that_its_source_does_not_know_is_read_as_any_sites(tmp_path):
    (tmp_path / "cars.html").write_text(item_list([car(1), car(2)]))
    saved = read_saved_page(tmp_path / "cars.html", url="https://www.autoscout24.de/lst")
    assert (saved.source, saved.site, len(saved.page.listings)) == ("any-site", "autoscout24.de", 2)
    with pytest.raises(ForecourtError, match="autoscout24 source found no cars"):
        read_saved_page(tmp_path / "cars.html", source="autoscout24")


def test_a_saved_page_is_read_in_the_encoding_that_it_declares(tmp_path):
    (tmp_path / "a.html").write_bytes(
        ("<meta charset=windows-1250>" + samples.HASZNALTAUTO_ADVERT).encode("cp1250")
    )
    assert read_saved_page(tmp_path / "a.html").page.listings[0].equipment[1] == "ülésfűtés"


def test_a_missing_file_is_a_clear_error(tmp_path):
    with pytest.raises(ForecourtError, match="cannot be read"):
        read_saved_page(tmp_path / "none.html")


@pytest.fixture
def example(tmp_path, monkeypatch):
    """Installs the manual's worked example, as another package would, and gives its sample page."""
    blocks = dict(re.findall(r"```(python|toml|html)\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.S))
    [(group, entries)] = tomllib.loads(blocks["toml"])["project"]["entry-points"].items()
    [(name, target)] = entries.items()
    (tmp_path / f"{target.partition(':')[0]}.py").write_text(blocks["python"], encoding="utf-8")
    (metadata := tmp_path / "example-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: example\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(f"[{group}]\n{name} = {target}\n")
    monkeypatch.syspath_prepend(tmp_path)
    all_sources.cache_clear()
    yield blocks["html"]
    all_sources.cache_clear()


def test_the_manuals_example_works_through_its_entry_point(example):
    with serve({"/stock": example}) as site:
        snapshot = run(site.url("/stock"), "motorlot", currency="GBP", unit="mi")
    assert source_for_url("https://www.motorlot.example/stock").name == "motorlot"
    assert snapshot.status == "complete"
    assert snapshot.listings[["id", "make", "price", "mileage"]].to_numpy().tolist() == [
        ["17", "Ford", 8_995, 42_000]
    ]


def test_a_source_that_trips_over_new_markup_costs_only_that_snapshot(example, monkeypatch):
    monkeypatch.setattr(source_named("motorlot"), "row", lambda card, _: card.attributes["data-gone"])
    with serve({"/stock": example}) as site:
        snapshot = run(site.url("/stock"), "motorlot")
    assert (snapshot.status, "KeyError" in snapshot.cause) == ("partial", True)
