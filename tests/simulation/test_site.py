import httpx
import pandas as pd

from forecourt.crawling.crawl import crawl
from forecourt.crawling.search import Search
from forecourt.display.phrases import MADE_UP
from forecourt.listings.snapshot import Completeness
from forecourt.simulation.market import CURRENCY, UNIT, Scenario, simulate
from forecourt.simulation.site import serve
from tests.crawling.in_process import ProcessMemory, ProcessPacer


def test_a_crawl_reads_back_exactly_the_snapshot_of_the_day_on_show():
    market = simulate(Scenario(stock=120, days=10, shows_posted=True))
    with serve(market) as site:
        for day in (market.days[0], market.days[-1]):
            site.show(day)
            search = Search(site.url, "schema-org", CURRENCY, UNIT, delay_seconds=0)
            crawled = crawl(search, day, ProcessMemory(), ProcessPacer())
            assert crawled.status == Completeness.COMPLETE
            pd.testing.assert_frame_equal(crawled.listings, market.snapshot(day, origin=site.url).listings)


def test_advert_pages_are_labelled_and_go_with_their_adverts():
    market = simulate(Scenario(stock=50, days=40))
    with serve(market) as site, httpx.Client(trust_env=False) as client:
        first, last = (set(market.snapshot(market.days[n], origin=site.url).listings["url"]) for n in (0, -1))
        assert MADE_UP in client.get(min(last)).text
        assert client.get(min(first - last)).status_code == 404
        assert client.get(site.url + "?page=x").status_code == 404
