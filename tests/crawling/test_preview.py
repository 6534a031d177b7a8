import pytest

from forecourt.crawling.preview import preview_search
from forecourt.errors import ForecourtError
from forecourt.sources.page import BlockedError
from tests.crawling.in_process import ProcessPacer
from tests.crawling.made_up_sites import CHALLENGE, advert_page, item_list, scout_page, scout_rows
from tests.loopback import redirect, serve


@pytest.mark.parametrize("source", [None, "autoscout24"])
def test_a_preview_tells_source_units_filters_and_the_bias_of_a_price_filter(source):
    with serve({"*": scout_page(scout_rows(0, 20), 60, 3)}) as site:
        preview = preview_search(
            site.url("/lst/bmw?priceto=20000&eq=1&eq=15&sort=age"), ProcessPacer(), source
        )
    assert (preview.source, preview.currency, preview.unit, preview.price_cap) == (
        "autoscout24",
        "EUR",
        "km",
        20_000,
    )
    assert preview.filters == {"path": "/lst/bmw", "priceto": "20000", "eq": "1,15"}
    assert ["biases" in warning for warning in preview.warnings] == [True]
    assert "ban automated queries" in preview.terms
    assert (len(preview.page.listings), len(site.targets)) == (20, 1)


def test_a_page_of_bare_links_is_tried_on_one_advert():
    with serve({"/cars": item_list(["/car/1", "/car/2"]), "*": advert_page}) as site:
        preview = preview_search(site.url("/cars?max_price=9500"), ProcessPacer())
    assert (preview.source, preview.currency, preview.unit, preview.price_cap) == (
        "any-site",
        "EUR",
        "km",
        9_500,
    )
    assert (preview.page.listings[0].make, len(site.targets)) == ("Ford", 2)
    assert "show no prices" in preview.warnings[-1]


def test_a_second_page_that_robots_txt_bars_is_a_warning():
    pages = {"*": scout_page(scout_rows(0, 20), 60, 3), "/robots.txt": "User-agent: *\nDisallow: /lst?"}
    with serve(pages) as site:
        assert "only the first" in preview_search(site.url("/lst"), ProcessPacer()).warnings[0]


@pytest.mark.parametrize(
    ("pages", "is_block", "message"),
    [
        ({"/robots.txt": "User-agent: *\nDisallow: /"}, True, "robots.txt disallows"),
        ({"*": CHALLENGE}, True, "challenge page"),
        (
            {"/car/1": redirect("/all"), "/all": scout_page(scout_rows(0, 2))},
            False,
            r"another one, http.*/all",
        ),
        ({"*": "<h1>Welcome</h1>"}, False, "found no cars"),
        ({"/car/1": item_list(["/news/1"]), "*": "<h1>News</h1>"}, False, "Neither the page nor its links"),
        ({"*": advert_page}, False, "one advert"),
        ({}, False, "status 404"),
    ],
)
def test_a_search_that_cannot_be_followed_is_refused_with_its_cause(pages, is_block, message):
    with serve(pages) as site, pytest.raises(ForecourtError, match=message) as refusal:
        preview_search(site.url("/car/1"), ProcessPacer())
    assert isinstance(refusal.value, BlockedError) == is_block


@pytest.mark.parametrize("url", ["cars.example/bmw", "file:///cars.html", "http://", "http://[", ""])
def test_what_is_not_a_web_address_is_refused(url):
    with pytest.raises(ForecourtError, match="not a web address"):
        preview_search(url, ProcessPacer())
