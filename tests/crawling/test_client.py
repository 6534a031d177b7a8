import gzip
import itertools
import socket
import time
import tracemalloc
from email.utils import formatdate

import pytest

from forecourt.crawling import transfer
from forecourt.crawling.client import DisallowedError, PoliteClient, RedirectedError
from forecourt.crawling.pacing import default_delay
from forecourt.sources.document import MAX_PAGE_BYTES
from forecourt.sources.page import BlockedError, PageError
from tests.crawling.in_process import ProcessPacer
from tests.crawling.made_up_sites import car, item_list, run
from tests.loopback import Reply, redirect, serve
from tests.shared_data import DATA, needs_data


class NotingPacer:
    """Notes what it is asked and never makes anyone wait."""

    def __init__(self):
        self.slots, self.holds = [], []

    def reserve(self, host, seconds):
        self.slots.append(seconds)
        return 0

    def hold(self, host, seconds):
        self.holds.append(seconds)


def get(site, path="/cars", pacer=None, delay=0):
    with PoliteClient(site.url(), pacer or ProcessPacer(), delay) as client:
        return client.get(site.url(path))


def test_the_client_names_itself_and_reads_robots_txt_once_and_first():
    with serve({"*": "ok"}) as site, PoliteClient(site.url(), ProcessPacer()) as client:
        client.get(site.url("/a"))
        client.get(site.url("/b"))
    assert [request.path for request in site.requests] == ["/robots.txt", "/a", "/b"]
    assert all(request.headers["user-agent"].startswith("Forecourt/") for request in site.requests)


@pytest.mark.parametrize(
    "rules",
    [
        "User-agent: *\nDisallow: /cars",
        "\ufeffUser-agent: *\nDisallow: /*s$",
        "User-agent: *\nAllow: /\n\nUser-agent: forecourt\nDisallow: /",
    ],
)
def test_a_disallowed_page_is_not_asked_for(rules):
    with serve({"/robots.txt": rules, "*": "ok"}) as site, pytest.raises(DisallowedError):
        get(site)
    assert site.targets == []


def test_robots_txt_holds_across_redirects_of_the_page_and_of_itself():
    pages = {"/robots.txt": redirect("/rules"), "/rules": "User-agent: *\nDisallow: /private"}
    with serve(pages | {"/cars": redirect("/private/cars")}) as site, pytest.raises(DisallowedError):
        get(site)
    assert site.targets == ["/rules", "/cars"]


@needs_data
def test_a_real_robots_txt_allows_a_models_search_and_bars_dealer_pages():
    rules = (DATA / "pages/autoscout24/robots-lu.txt").read_bytes()
    with serve({"/robots.txt": rules}) as site, PoliteClient(site.url(), ProcessPacer()) as client:
        allowed = [
            client.allows(site.url(path)) for path in ("/lst/bmw/320?page=2", "/lst?cy=L", "/haendler/x")
        ]
    assert allowed == [True, False, False]


@pytest.mark.parametrize("status", [403, 404])
def test_an_unavailable_robots_txt_allows_everything(status):
    with serve({"/robots.txt": Reply("<title>Access Denied</title>", status), "*": "ok"}) as site:
        assert get(site).text == "ok"


@pytest.mark.parametrize(
    "answer", [Reply(status=503), Reply(status=429), Reply(raw=[]), redirect("/robots.txt")]
)
def test_an_unreachable_robots_txt_means_no_crawl(answer):
    with serve({"/robots.txt": answer, "*": "ok"}) as site, pytest.raises(PageError):
        get(site)
    assert site.targets == []


def test_a_server_that_is_down_gives_a_partial_snapshot():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        snapshot = run(f"http://127.0.0.1:{closed.getsockname()[1]}/cars")
    assert (snapshot.status, len(snapshot.listings)) == ("partial", 0)
    assert "robots.txt is out of reach" in snapshot.cause


@pytest.mark.parametrize(("delay", "slot"), [(1, 7), (10, 10)])
def test_the_longer_of_crawl_delay_and_the_users_delay_holds(delay, slot):
    pacer = NotingPacer()
    with serve({"/robots.txt": "User-agent: *\nCrawl-delay: 7", "*": "ok"}) as site:
        get(site, pacer=pacer, delay=delay)
    assert pacer.slots == [delay, slot]
    assert pacer.holds == ([7] if delay < 7 else [])


def test_the_client_waits_for_its_slot():
    with serve({"*": "ok"}) as site:
        start = time.monotonic()
        get(site, delay=0.1)
    assert site.requests[1].time - start >= 0.1


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_holds_the_host_before_the_next_try(as_date):
    pacer = NotingPacer()
    header = formatdate(time.time() + 120, usegmt=True) if as_date else "120"
    answers = iter([Reply(status=429, headers={"Retry-After": header})])
    with serve({"*": lambda _: next(answers, "ok")}) as site:
        assert get(site, pacer=pacer).text == "ok"
    assert pacer.holds == [pytest.approx(120, abs=30)]


def test_a_long_retry_after_ends_the_days_crawl_and_binds_the_next_search():
    pacer = ProcessPacer()
    with serve({"*": Reply(status=503, headers={"Retry-After": "7200"})}) as site:
        statuses = [run(site.url(path), pacer=pacer).status for path in ("/a", "/b")]
    assert (statuses, len(site.requests)) == (["blocked", "blocked"], 2)


@pytest.mark.parametrize(("status", "requests"), [(401, 1), (403, 1), (429, 3)])
def test_a_refusal_is_a_block(status, requests):
    with serve({"*": Reply("No", status)}) as site, pytest.raises(BlockedError):
        get(site)
    assert len(site.targets) == requests


def test_each_host_has_its_own_pace():
    pacer = ProcessPacer()
    waits = [pacer.reserve(host, 100) for host in ("a", "a", "b", "a")]
    assert waits == pytest.approx([0, 100, 0, 200], abs=10)
    assert default_delay("https://cars.example/") > default_delay("http://127.0.0.1:8000/") == 0


def test_the_rules_of_a_robots_txt_on_another_public_host_are_the_sites_own(monkeypatch):
    monkeypatch.setattr("forecourt.crawling.transfer.is_public_address", lambda address: True)
    with serve({"/rules": "User-agent: *\nDisallow: /cars"}) as other:
        pages = {"/robots.txt": redirect(other.url("/rules")), "*": "ok"}
        with serve(pages) as site, pytest.raises(PageError, match="disallows"):
            get(site)


def test_a_name_that_turns_private_between_the_check_and_the_request_is_sent_nothing(monkeypatch):
    monkeypatch.setattr("forecourt.crawling.transfer._require_public", lambda url: None)
    with serve({"*": "ok"}) as other, serve({"/robots.txt": redirect(other.url("/robots.txt"))}) as site:
        with pytest.raises(PageError, match="not public"):
            get(site)
        assert other.requests == []


@pytest.mark.parametrize(("path", "refusal"), [("/cars", "another host"), ("/robots.txt", "not public")])
def test_a_redirect_never_leads_to_another_host_of_this_network(path, refusal):
    with serve({"*": "ok"}) as other, serve({path: redirect(other.url(path))}) as site:
        with pytest.raises(PageError, match=refusal):
            get(site)
        assert other.requests == []


def test_links_never_lead_to_another_host():
    with serve({"*": "ok"}) as other, serve() as site:
        body = f'<a rel="next" href="{other.url("/cars?page=2")}">Next</a>'
        site.pages["/cars"] = item_list([car(1, url=other.url("/car/1"))], body)
        snapshot = run(site.url("/cars"), "schema-org")
    assert (len(snapshot.listings), snapshot.status, other.requests) == (1, "partial", [])


@pytest.mark.parametrize("location", ["/cars", "mailto:cars", "http://[", ""])
def test_a_looping_or_malformed_redirect_is_an_ordinary_failure(location):
    with serve({"*": redirect(location)}) as site, pytest.raises(PageError) as failure:
        get(site)
    assert not isinstance(failure.value, RedirectedError | BlockedError)
    assert len(site.targets) <= 6


def test_a_compressed_page_in_another_encoding_is_read():
    body = gzip.compress("<meta charset=iso-8859-2>Kitűnő".encode("iso-8859-2"))
    with serve({"*": Reply(body, headers={"Content-Encoding": "gzip", "Content-Type": "text/html"})}) as site:
        assert get(site).text.endswith("Kitűnő")


@pytest.mark.parametrize("packed", [False, True])
def test_a_page_past_the_size_limit_is_refused_in_bounded_memory(packed):
    if packed:
        reply = Reply(gzip.compress(bytes(8 * MAX_PAGE_BYTES)), headers={"Content-Encoding": "gzip"})
    else:
        reply = Reply(raw=itertools.chain([b"HTTP/1.1 200 OK\r\n\r\n"], itertools.repeat(bytes(65_536))))
    with serve({"*": reply}) as site:
        tracemalloc.start()
        with pytest.raises(PageError, match="limit of 10 MB"):
            get(site)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 4 * MAX_PAGE_BYTES


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_a_slow_drip_of_headers_or_body_meets_the_deadline(start, monkeypatch):
    monkeypatch.setattr(transfer, "DEADLINE_SECONDS", 1.0)

    def drip():
        yield start
        while True:
            time.sleep(0.02)
            yield b"x"

    with serve({"*": Reply(raw=drip())}) as site, pytest.raises(PageError, match="took more than"):
        get(site)
