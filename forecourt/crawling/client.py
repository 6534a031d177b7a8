"""The polite client: one host, at its pace, within its robots.txt."""

import datetime as dt
import time
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Self

from protego import Protego
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from forecourt.crawling.pacing import Pacer, default_delay
from forecourt.crawling.transfer import ROBOT_NAME, Answer, Connection, NotPublicError, TransientError
from forecourt.settings import Settings
from forecourt.sources import urls
from forecourt.sources.challenge import challenge_error, refuse_challenge
from forecourt.sources.document import Document
from forecourt.sources.page import BlockedError, MissingPageError, PageError

ATTEMPTS = 3
# RFC 9309 asks for five, and for at least 500 KiB of robots.txt to be read.
MAX_REDIRECTS = 5
MAX_ROBOTS_BYTES = 512_000
# A site that asks for a longer pause is left alone until the next run.
MAX_WAIT_SECONDS = 300.0
# A mistaken Retry-After must not shut a host for ever.
_MAX_HOLD_SECONDS = 7 * 86_400.0
_SHORTEST_BACKOFF_SECONDS = 0.1
_REDIRECTS = (301, 302, 303, 307, 308)
_REFUSALS = (401, 403, 451)
_MISSING_STATUSES = (404, 410)
_TOO_MANY_REQUESTS = 429


class DisallowedError(BlockedError):
    """robots.txt bars this address, though perhaps not others."""


class RedirectedError(PageError):
    """The address leads to something else than what was asked for."""


class _RateLimitError(TransientError, BlockedError):
    """Status 429. It is retried like any transient failure, and counts as a block if it persists."""

    may_pass = False


def blocks_the_site(error: PageError) -> bool:
    """Whether other addresses would be refused too."""
    return isinstance(error, BlockedError) and not isinstance(error, DisallowedError)


class PoliteClient:
    """Fetches pages of the host of `url`; only its robots.txt may lie elsewhere. Failures are PageErrors."""

    def __init__(
        self, url: str, pacer: Pacer, delay_seconds: float | None = None, public_only: bool = False
    ) -> None:
        self.host = urls.host_of(url)
        self._public_only = public_only and self.host not in Settings().private_hosts
        self._pacer = pacer
        self._own_delay = self._delay = default_delay(url) if delay_seconds is None else delay_seconds
        self._connection = Connection(use_proxy=not urls.is_loopback(url))
        self._robots: dict[str, Protego] = {}
        self.requests = 0
        # Whether a request failed for a reason that may clear up later in the day.
        self.met_outage = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    @property
    def delay(self) -> float:
        """The seconds between two requests."""
        return self._delay

    def is_own(self, url: str) -> bool:
        return urls.host_of(url) == self.host

    def allows(self, url: str) -> bool:
        # Each scheme and spelling of the host has a robots.txt of its own.
        address = f"{urls.origin(url)}/robots.txt"
        if address not in self._robots:
            self._robots[address] = self._read_robots(address)
        return self._robots[address].can_fetch(url, ROBOT_NAME)

    def get(self, url: str, attempts: int = ATTEMPTS) -> Document:
        """Fetch a page. The document's `url` is the address at which any redirects ended."""
        url, answer = self._follow(url, attempts, self._check_page)
        if answer.status in _REFUSALS:
            raise BlockedError(
                f"The site refused the request (status {answer.status}), which Forecourt does not evade: "
                "save the result pages from your browser and `import` them."
            )
        if answer.status >= 300:
            raise (MissingPageError if answer.status in _MISSING_STATUSES else PageError)(
                f"The site answered with status {answer.status}: check that the address still works."
            )
        return _document(url, answer)

    def _check_page(self, url: str) -> None:
        if not self.is_own(url):
            raise RedirectedError(
                f"The site leads to another host, at {url}: add that address if it is the one you mean."
            )
        if not self.allows(url):
            raise DisallowedError(f"The site's robots.txt disallows {url}: choose a search that it allows.")

    def _read_robots(self, address: str) -> Protego:
        try:
            # RFC 9309: its redirects are followed even to other hosts, and its rules are then this host's.
            _, answer = self._follow(address, ATTEMPTS, lambda _: None)
        except BlockedError:
            raise
        except PageError as error:
            if self._public_only and isinstance(error, NotPublicError):
                raise
            reason = str(error).partition(": ")[0].rstrip(".")
            raise PageError(
                f"{address} is out of reach, so nothing was crawled ({reason[0].lower()}{reason[1:]}): "
                "check the address, or try again later."
            ) from error
        # RFC 9309: a file that is unavailable (4xx) allows everything, unlike one that is out of reach.
        text = answer.body[:MAX_ROBOTS_BYTES].decode("utf-8-sig", "replace") if answer.status < 300 else ""
        rules = Protego.parse(text)
        asked = rules.crawl_delay(ROBOT_NAME) or 0.0
        if asked > self._delay:
            self._delay = min(asked, _MAX_HOLD_SECONDS)
            self._pacer.hold(self.host, self._delay)
        return rules

    def _follow(self, url: str, attempts: int, check: Callable[[str], None]) -> tuple[str, Answer]:
        """Fetch an address with retries, and follow its redirects. `check` may refuse each address."""
        retrying = Retrying(
            stop=stop_after_attempt(attempts),
            wait=wait_exponential(max(self._own_delay, _SHORTEST_BACKOFF_SECONDS)),
            retry=retry_if_exception_type(TransientError),
            reraise=True,
        )
        for _ in range(MAX_REDIRECTS + 1):
            check(url)
            try:
                answer = retrying(self._ask, url)
            except PageError as error:
                self.met_outage |= error.may_pass
                raise
            if answer.status not in _REDIRECTS:
                return url, answer
            target = urls.absolute(answer.headers.get("Location"), url)
            if target is None:
                raise PageError("The site redirects to something that is not a web address.")
            url = target
        raise PageError(f"The site redirects more than {MAX_REDIRECTS} times in a row.")

    def _ask(self, url: str) -> Answer:
        host = urls.host_of(url)
        self._wait_for_turn(host)
        self.requests += 1
        answer = self._connection.get(url, public_only=self._public_only or host != self.host)
        if pause := _retry_after(answer.headers.get("Retry-After", "")):
            self._pacer.hold(host, pause)
        if answer.headers.get("cf-mitigated") == "challenge":
            raise challenge_error()
        # A plain 403 for robots.txt is common on sites that serve their pages, and is no block.
        is_missing_file = url.endswith("/robots.txt") and answer.status < _TOO_MANY_REQUESTS
        if answer.status >= 400 and not is_missing_file:
            refuse_challenge(_document(url, answer))
        if answer.status == _TOO_MANY_REQUESTS:
            raise _RateLimitError(
                "The site says that it is asked too often (status 429): give a longer --delay."
            )
        if answer.status >= 500 or answer.status == 408:
            raise TransientError(f"The site answered with status {answer.status}: try again later.")
        return answer

    def _wait_for_turn(self, host: str) -> None:
        wait = self._pacer.reserve(host, self._delay)
        if wait > MAX_WAIT_SECONDS + self._own_delay:
            raise BlockedError(f"The site asks for a pause of {wait / 60:,.0f} minutes: try again after it.")
        if wait > 0:
            time.sleep(wait)


def _document(url: str, answer: Answer) -> Document:
    return Document.decode(answer.body, url, answer.headers.get("Content-Type"))


def _retry_after(header: str) -> float:
    """Return the seconds that a Retry-After header asks for, as a number or as an HTTP date."""
    seconds = float(header) if header.isdecimal() else 0.0
    if header and not seconds:
        with suppress(ValueError, OverflowError):
            until = parsedate_to_datetime(header)
            seconds = until.replace(tzinfo=until.tzinfo or dt.UTC).timestamp() - time.time()
    return min(max(seconds, 0.0), _MAX_HOLD_SECONDS)
