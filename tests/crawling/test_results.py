import json
import random

import pytest

from forecourt.crawling import results
from tests.crawling.made_up_sites import (
    CHALLENGE,
    JsonMemory,
    item_list,
    numbered,
    run,
    scout_page,
    scout_row,
    scout_rows,
    scout_site,
    whole_car,
)
from tests.loopback import Reply, redirect, serve
from tests.shared_data import DATA, needs_data
from tests.sources import samples

NEXT = '<a rel="next" href="?page={}">Next</a>'


def outcome(answer, path="/lst/bmw", source="autoscout24"):
    with serve({"*": answer}) as site:
        snapshot = run(site.url(path), source)
    return len(snapshot.listings), snapshot.status


def test_a_snapshot_names_its_search_site_and_price_limits():
    with serve({"*": scout_site(scout_rows(0, 45))}) as site:
        snapshot = run(url := site.url("/lst/bmw?pricefrom=5000&priceto=30000"))
    assert (snapshot.origin, snapshot.site, snapshot.kind) == (url, "127.0.0.1", "search")
    assert (snapshot.price_floor, snapshot.price_cap) == (5_000, 30_000)
    assert (snapshot.status, snapshot.cause, len(snapshot.listings), len(site.targets)) == (
        "complete",
        "",
        45,
        3,
    )
    assert set(snapshot.listings["gearbox"]) == {"automatic"}


def test_an_address_copied_from_a_later_page_is_crawled_from_the_first():
    assert outcome(scout_site(scout_rows(0, 45)), "/lst/bmw?page=3") == (45, "complete")


@needs_data
def test_a_real_page_served_for_every_page_number_stops_at_once():
    with serve({"*": (DATA / "pages/autoscout24/search-1.html").read_bytes()}) as site:
        snapshot = run(site.url("/lst/bmw/320"))
    assert (len(snapshot.listings), snapshot.status, len(site.targets)) == (20, "partial", 2)


def test_a_true_empty_result_is_complete():
    assert outcome(scout_page([], 0, 0)) == (0, "complete")
    assert outcome(item_list([]), source="schema-org") == (0, "complete")


def test_an_empty_first_page_that_claims_results_or_nothing_is_partial():
    assert outcome(scout_page([], 60, 3)) == (0, "partial")
    assert outcome(scout_page([], "unknown", 0)) == (0, "partial")


def test_a_total_that_drifts_during_the_crawl_is_still_complete():
    shrinking = scout_page(scout_rows(0, 20), 42, 3), scout_page(scout_rows(22, 42), 40, 2)
    growing = scout_page(scout_rows(0, 20), 30, 2), scout_page(scout_rows(18, 30), 32, 2)
    assert outcome(numbered(*shrinking)) == (40, "complete")
    assert outcome(numbered(*growing)) == (30, "complete")


def test_a_total_that_collapses_during_the_crawl_is_not_believed():
    pages = scout_page(scout_rows(0, 20), 200, 10), scout_page(scout_rows(20, 25), 25, 2)
    assert outcome(numbered(*pages)) == (25, "partial")


def test_pages_that_reshuffle_and_hide_many_cars_are_partial():
    pages = [scout_page(scout_rows(start, start + 20), 60, 3) for start in (0, 10, 25)]
    assert outcome(numbered(*pages)) == (45, "partial")


def test_more_pages_offered_than_there_are_cars_is_complete():
    pages = scout_page(scout_rows(0, 20), 40, 3), scout_page(scout_rows(20, 40), 40, 3), scout_page([], 0, 0)
    assert outcome(numbered(*pages)) == (40, "complete")


@pytest.mark.parametrize(("last_size", "status"), [(2, "complete"), (3, "partial")])
def test_without_a_total_a_dead_next_link_is_the_end_only_after_a_short_page(last_size, status):
    first = item_list(map(whole_car, range(3)), NEXT.format(2))
    second = item_list(map(whole_car, range(3, 3 + last_size)), NEXT.format(3))
    assert outcome(numbered(first, second), source="schema-org") == (3 + last_size, status)


def test_a_total_that_only_counts_one_page_does_not_excuse_a_missing_page():
    pages = [
        item_list(map(whole_car, range(n, n + 20)), NEXT.format(n // 20 + 2), numberOfItems=21)
        for n in (0, 20)
    ]
    assert outcome(numbered(*pages), source="schema-org") == (40, "partial")


def test_a_site_that_pages_by_script_alone_is_partial():
    page = item_list(map(whole_car, range(3)), "<p>Showing 1 - 3 of <b>40</b></p><button>More</button>")
    assert outcome(page, source="schema-org") == (3, "partial")


@pytest.mark.parametrize("announces_cap", [True, False])
def test_a_capped_search_sorted_by_price_is_split_in_few_steps(announces_cap):
    prices = sorted(random.Random(1).sample(range(500, 90_000), 900))
    rows = [scout_row(number, price) for number, price in enumerate(prices)]
    with serve({"*": scout_site(rows, cap=10, announces_cap=announces_cap)}) as site:
        snapshot = run(site.url("/lst/bmw"))
    assert (len(snapshot.listings), snapshot.status, snapshot.price_cap) == (900, "complete", None)
    assert len(site.targets) < (75 if announces_cap else 200)


def test_cars_of_one_price_are_split_by_year():
    rows = [scout_row(number, 9_990, 2010 + number % 12) for number in range(120)]
    assert outcome(scout_site(rows, cap=2), "/lst/bmw?pricefrom=9990&priceto=9990") == (120, "complete")


def test_cars_of_one_price_and_year_end_the_splitting():
    assert outcome(scout_site(scout_rows(0, 50), cap=2)) == (40, "partial")


def test_a_split_that_robots_txt_bars_falls_back_to_the_capped_pages():
    rows = [scout_row(number, 1_000 + number) for number in range(100)]
    with serve({"*": scout_site(rows, cap=2), "/robots.txt": "User-agent: *\nDisallow: /*price"}) as site:
        snapshot = run(site.url("/lst/bmw"))
    assert (len(snapshot.listings), snapshot.status, len(site.targets)) == (40, "partial", 2)


def test_a_block_midway_keeps_the_pages_already_read():
    assert outcome(numbered(scout_page(scout_rows(0, 20), 40, 2), CHALLENGE)) == (20, "blocked")


def test_a_page_that_merely_loads_bot_protection_is_no_challenge():
    scripts = (
        '<script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script><div class="cf-turnstile">'
    )
    assert outcome(scout_page([], 0, 0) + scripts) == (0, "complete")


@pytest.mark.parametrize("target", ["/lst/bmw/", "/en/lst/BMW?sort=standard", "/lst/bmw?atype=C"])
def test_a_redirect_within_the_same_search_is_followed(target):
    with serve({"/lst/bmw?utm_source=mail": redirect(target), "*": scout_page(scout_rows(0, 5))}) as site:
        assert run(site.url("/lst/bmw?utm_source=mail")).status == "complete"


def test_endless_pages_stop_at_the_limit(monkeypatch):
    monkeypatch.setattr(results, "MAX_PAGES", 7)

    def endless(request):
        number = int(request.query.get("page", 1))
        return item_list([whole_car(number)], NEXT.format(number + 1))

    assert outcome(endless, source="schema-org") == (7, "partial")


def test_a_failed_page_is_retried_a_few_times():
    answers = iter([Reply(status=500), Reply(raw=[b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\ncut"])])
    assert outcome(lambda _: next(answers, scout_page(scout_rows(0, 5)))) == (5, "complete")
    with serve({"*": Reply(status=500)}) as site:
        assert run(site.url("/lst/bmw")).status == "partial"
    assert len(site.targets) == 3


class PowerCutError(Exception):
    pass


def test_an_interrupted_crawl_resumes_and_kept_no_contact_details():
    class Interrupted(JsonMemory):
        def keep_page(self, url, page):
            super().keep_page(url, page)
            if url.endswith("page=2"):
                raise PowerCutError

    rows, memory = scout_rows(0, 70), Interrupted()
    rows[0]["vehicle"] = rows[0]["vehicle"] | {"modelVersionInput": "Touring, call +49 170 1234567"}
    with serve({"*": scout_site(rows)}) as site:
        with pytest.raises(PowerCutError):
            run(site.url("/lst/bmw"), memory=memory)
        assert "1234567" not in json.dumps(memory.pages())
        resumed = run(site.url("/lst/bmw"), memory=memory)
        assert (len(site.targets), resumed.status) == (4, "complete")
        assert resumed.listings.equals(run(site.url("/lst/bmw")).listings)


def test_a_dead_link_is_not_the_end_just_because_the_first_page_was_longer():
    spans = enumerate([(0, 6), (6, 10), (10, 14)], 2)
    pages = [item_list(map(whole_car, range(*span)), NEXT.format(following)) for following, span in spans]
    assert outcome(numbered(*pages), source="schema-org") == (14, "partial")


def test_a_pager_that_ends_before_the_last_page_it_offered_is_partial():
    first = samples.SS_RESULTS.replace("page3.html", "page9.html")
    second = samples.SS_RESULTS.partition('<a class="navi"')[0].replace("aaaaa", "zzzzz")
    with serve({"/cars/": first, "/cars/page2.html": second}) as site:
        snapshot = run(site.url("/cars/"), "ss-lv")
    assert snapshot.status == "partial"
    assert "ends early, on page 2" in snapshot.cause
