"""The whole loop, from a served page to a retrained model."""

import datetime as dt
import json
import re

import pytest

from forecourt import open_market
from forecourt.simulation import site as made_up
from forecourt.simulation.market import Scenario, simulate
from forecourt.system import clock
from tests.crawling.made_up_sites import car, item_list, linked_data, whole_car
from tests.loopback import Reply, serve
from tests.shared_data import DATA, needs_data

pytestmark = pytest.mark.usefixtures("database", "prefect_api")

CHALLENGE = "<html><head><title>Just a moment...</title></head><script>window._cf_chl_opt={}</script></html>"


@pytest.fixture
def on_day(monkeypatch):
    return lambda day: monkeypatch.setattr(clock, "today", lambda: day)


def as_whole_search(page):
    """The saved first page, claiming no more results than it shows."""
    data = re.search(r'<script id="__NEXT_DATA__"[^>]*>(.*?)</script>', page, re.S)
    content = json.loads(data[1])
    content["props"]["pageProps"] |= {"numberOfResults": 20, "numberOfPages": 1}
    return page[: data.start(1)] + json.dumps(content) + page[data.end(1) :]


@pytest.mark.slow
@needs_data
def test_a_saved_autoscout24_page_gives_its_listings_and_challenge_pages_end_none(cli, on_day):
    page = (DATA / "pages/autoscout24/search-1.html").read_text()
    expected = json.loads((DATA / "pages/autoscout24/search-1.expected.json").read_text())["listing_ids"]
    first = dt.date(2026, 7, 5)
    with serve({"/lst/bmw/320": page}) as site:
        on_day(first)
        assert "20 listings" in cli("add", site.url("/lst/bmw/320"), "--market", "de").err
        assert "partial" in cli("run", fails=True).err
        assert sorted(cli("export", "listings").rows["id"]) == sorted(expected)

        site.pages["/lst/bmw/320"] = as_whole_search(page)
        cli("run")
        for number, status in enumerate((200, 403, 403, 200), start=1):
            on_day(first + dt.timedelta(days=number))
            site.pages["/lst/bmw/320"] = Reply((DATA / "pages/challenge/other-1.html").read_text(), status)
            assert "blocked" in cli("run", fails=True).err
    assert cli("export", "listings").rows["status"].tolist() == ["live"] * 20
    assert cli("export", "snapshots").rows["status"].tolist()[-4:] == ["blocked"] * 4


def test_one_blocked_search_does_not_stop_another(cli):
    market = simulate(Scenario(stock=40, days=2))
    with made_up.serve(market) as good, serve({"/cars": good.page("/cars")}) as bad:
        cli("add", bad.url("/cars"), "--market", "m")
        cli("add", good.url)
        bad.pages["/cars"] = CHALLENGE
        assert f"{bad.url('/cars')} is blocked" in cli("run", fails=True).err
    assert len(cli("export", "listings").rows) == len(market.snapshot(market.days[-1]).listings)


@pytest.mark.slow
def test_the_same_page_on_two_days_brings_nothing_new(cli, on_day):
    market = simulate(Scenario(stock=40, days=2))
    with made_up.serve(market) as site:
        cli("add", site.url, "--market", "m")
        for day in market.days:
            on_day(day)
            cli("run")
    listings = cli("export", "listings").rows
    assert set(listings["first_seen"]) == {str(market.days[0])}
    assert set(listings["days_listed"]) == {2}
    assert cli("export", "models").rows["reason"].tolist() == ["first model"]
    assert {"psi", "emd"} <= set(cli("export", "drift").rows["metric"])


def test_a_search_can_be_listed_paused_and_removed(cli):
    with made_up.serve(simulate(Scenario(stock=10, days=1))) as site:
        cli("add", site.url, "--market", "m")
        cli("run")
        assert "in EUR" in cli("add", site.url, "--currency", "HUF", fails=True).err
    assert cli("list", "searches", "--format", "csv").rows["url"].tolist() == [site.url]
    cli("remove", "search", site.url, "--keep-history")
    cli("run")
    assert "--yes" in cli("remove", "search", site.url, fails=True).err
    assert len(cli("export", "listings").rows) > 0
    cli("remove", "search", site.url, "--yes")
    assert cli("export", "listings").rows.empty


@pytest.mark.slow
def test_a_crawl_with_the_clock_ahead_is_noticed_and_can_be_removed(cli, on_day):
    market = simulate(Scenario(stock=10, days=2))
    today, tomorrow = market.days
    with made_up.serve(market) as site:
        cli("add", site.url, "--market", "m")
        on_day(tomorrow)
        cli("run")
        on_day(today)
        assert f"forecourt remove day {tomorrow}" in " ".join(cli("run", fails=True).err.split())
        cli("remove", "day", tomorrow, "--yes")
        cli("run")
    assert set(cli("export", "snapshots").rows["date"]) == {str(today)}
    assert "no crawl of" in cli("remove", "day", tomorrow, "--yes", fails=True).err


def test_a_real_market_cannot_be_crawled_under_another_date(cli):
    from flows.daily import daily
    from forecourt.errors import ForecourtError

    with made_up.serve(simulate(Scenario(stock=10, days=1))) as site:
        cli("add", site.url, "--market", "m")
        with pytest.raises(ForecourtError, match="made-up"):
            daily("m", made_up_day=dt.date(2026, 1, 1))


def test_a_long_first_crawl_shows_its_progress_and_gives_prices_before_the_advert_pages(cli, monkeypatch):
    monkeypatch.setattr("forecourt.crawling.crawl.PATIENCE_SECONDS", 0)
    monkeypatch.setattr("forecourt.crawling.progress.SHORTEST_GAP_SECONDS", 0)
    monkeypatch.setattr("forecourt.crawling.progress.LONGEST_GAP_SECONDS", 0)
    cars = [
        car(n, 12_000 - 70 * n + n % 7 * 90, mileageFromOdometer={"value": 30_000 + 1_500 * n})
        for n in range(40)
    ]
    priced = []

    def advert(request):
        if not priced:
            priced.append(open_market("m").listings())
        return linked_data(cars[int(request.path.rpartition("/")[2])] | {"vehicleTransmission": "Manual"})

    with serve({"/cars": item_list(cars, "<p>40 cars found</p>", numberOfItems=40), "*": advert}) as site:
        cli(
            "add",
            site.url("/cars"),
            "--market",
            "m",
            "--source",
            "schema-org",
            "--delay",
            "0.001",
            "--unit",
            "km",
        )
        site.requests.clear()
        priced.clear()
        said = cli("run").err
        assert (site.targets.count("/cars"), len(site.targets)) == (1, 41)
    assert priced[0]["fair_price"].notna().sum() == 40
    assert set(priced[0]["firmness"].dropna()) == {"rough"}
    assert "firm" in set(cli("export", "listings").rows["firmness"])
    assert priced[0]["gearbox"].isna().all()
    assert "127.0.0.1: 20 of 40 advert pages read, " in said.replace(f":{site.server_port}", "")
    assert set(cli("export", "listings").rows["gearbox"]) == {"manual"}
    assert cli("export", "snapshots").rows["status"].tolist() == ["complete"]
    reasons = cli("export", "models").rows["reason"].tolist()
    assert reasons == ["first prices, from the result rows", "the advert pages were read"]


@pytest.mark.slow
def test_a_small_new_search_gets_its_verdicts_on_its_first_day(cli):
    pages = {
        f"/{model}": item_list(
            [
                whole_car(
                    n,
                    9_000 + n % 7 * 200,
                    name=f"Ford {model}",
                    model=model,
                    mileageFromOdometer=30_000 + 900 * n,
                )
                for n in numbers
            ],
            f"<p>{len(numbers)} cars found</p>",
        )
        for model, numbers in {"Focus": range(20), "Fiesta": range(20, 26)}.items()
    }
    with serve(pages) as site:
        for path in pages:
            cli("add", site.url(path), "--market", "m", "--source", "schema-org", "--unit", "km")
            cli("run", "--pending")
        cli("run")
    assert cli("export", "models").rows["reason"].tolist() == ["first model", "new search: 2"]
    assert "unknown model" not in set(cli("export", "listings").rows["rating"])
