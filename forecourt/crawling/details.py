"""Completes result rows from their advert pages, each fetched once and then remembered."""

import datetime as dt
from dataclasses import replace

from forecourt.crawling.advert import read_advert
from forecourt.crawling.client import PoliteClient, blocks_the_site
from forecourt.crawling.memory import CrawlMemory, Record
from forecourt.crawling.progress import Progress
from forecourt.crawling.records import listing_from, listing_record
from forecourt.listings.record import Flag, Listing, filled
from forecourt.sources.page import PageError
from forecourt.sources.source import Source

# A day's budget is one request for each result page and each new listing, plus this share for retries and
# re-reads. With 20 pages and 80 new listings, that is 110 requests.
SPARE_SHARE = 0.1
# An advert that has failed on this many days is taken to have no readable page.
MAX_FAILED_DAYS = 3
# So many failures in a row point to the site and not to the adverts, so the rest wait for another day.
MAX_FAILURES_IN_A_ROW = 5
# A price that only the advert page shows is read again after this long, as spare requests allow.
REREAD_DAYS = 7


class AdvertPages:
    """Fetches one search's advert pages on one day, and merges them into its result rows.

    An advert's remembered record has `day`, when it was last requested, and `failures` if that failed. Once
    it has been read, it also has `listing` and `row_had_price`. A record without `day` was put off because
    the crawl stopped early.
    """

    def __init__(self, source: Source, client: PoliteClient, memory: CrawlMemory, day: dt.date) -> None:
        self._source, self._client, self._memory, self._day = source, client, memory, day
        self._known: dict[str, Record] = {}
        self._failures_in_a_row = 0
        self.stopped = self.blocked = False
        self.failure = ""
        self._new = 0

    def complete(self, rows: list[Listing], page_count: int, may_fetch: bool) -> list[Listing]:
        """Fill the rows' gaps from remembered adverts. With `may_fetch`, first fetch those that are due."""
        if not self._source.advert_fields:
            return rows
        self._known = dict(self._memory.adverts([row.id for row in rows]))
        if may_fetch:
            self._fetch_due(self._lacking(rows), page_count)
        return [self._merged(row) for row in rows]

    def seconds_needed(self, rows: list[Listing]) -> float:
        """Estimate how long it will take to fetch the advert pages that have never been requested."""
        lacking = [row.id for row in self._lacking(rows)]
        return (len(lacking) - len(self._memory.adverts(lacking))) * self._client.delay if lacking else 0.0

    def spare_requests(self, page_count: int) -> int:
        """Return how many requests are left in today's budget for retries and re-reads."""
        owed = page_count + self._new
        # At least one, or a small search would never catch up.
        return max(int((1 + SPARE_SHARE) * owed) - max(self._client.requests, owed), 1)

    def _lacking(self, rows: list[Listing]) -> list[Listing]:
        return [
            row for row in rows if self._source.needs_advert(row) and row.url and self._client.is_own(row.url)
        ]

    def _fetch_due(self, rows: list[Listing], page_count: int) -> None:
        new = [row for row in rows if row.id not in self._known]
        older = [row for row in rows if row.id in self._known and self._is_due(row)]
        older.sort(key=lambda row: ("listing" in self._known[row.id], self._known[row.id].get("day", "")))
        progress = Progress(self._client.host, "advert pages")
        for done, row in enumerate(new, start=1):
            if self.stopped:
                self._keep(row, {})
            else:
                self._fetch(row)
                progress.report(done, len(new))
        self._new = len(new)
        spare = self.spare_requests(page_count)
        for row in older:
            if self.stopped or spare <= 0:
                break
            is_first_try = "day" not in self._known[row.id]
            # A first fetch spends the request that its listing left unused on the day it was new.
            if not (self._fetch(row) and is_first_try):
                spare -= 1

    def _is_due(self, row: Listing) -> bool:
        record = self._known[row.id]
        if "day" not in record:
            return True
        age = (self._day - dt.date.fromisoformat(record["day"])).days
        if "listing" in record:
            return row.price is None and not record["row_had_price"] and age >= REREAD_DAYS
        return age > 0 and record["failures"] < MAX_FAILED_DAYS

    def _fetch(self, row: Listing) -> bool:
        url, asked = row.url or "", {"day": self._day.isoformat()}
        try:
            advert = read_advert(self._source, url, self._client.get(url, attempts=1), row.id)
        except PageError as error:
            record = self._known.get(row.id, {})
            self._keep(row, record | asked | {"failures": record.get("failures", 0) + 1})
            self.failure = str(error)
            self._failures_in_a_row += 1
            self.blocked = blocks_the_site(error)
            self.stopped = self.blocked or self._failures_in_a_row >= MAX_FAILURES_IN_A_ROW
            return False
        self._failures_in_a_row = 0
        self._keep(row, asked | {"listing": listing_record(advert), "row_had_price": row.price is not None})
        return True

    def _keep(self, row: Listing, record: Record) -> None:
        self._known[row.id] = record
        self._memory.keep_advert(row.id, record)

    def _merged(self, row: Listing) -> Listing:
        record = self._known.get(row.id, {})
        if "listing" not in record:
            return row
        advert = listing_from(record["listing"])
        # A row that showed a price and no longer does has withdrawn it.
        if record["row_had_price"] or Flag.INSTALMENT in row.flags:
            advert = replace(advert, price=None)
        # A row's model is often cut from its headline or link, while the advert states it.
        if advert.make and advert.model:
            row = replace(row, make=advert.make, model=advert.model, trim=advert.trim or row.trim)
        return filled(replace(row, currency=row.currency or advert.currency), advert)
