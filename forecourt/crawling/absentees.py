"""Checks the own address of each listing that has dropped off a search whose end is unknown.

Such a listing may only have moved to a page that we cannot reach, so its absence proves nothing.
"""

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace

from forecourt.crawling.advert import read_advert
from forecourt.crawling.client import PoliteClient, blocks_the_site
from forecourt.crawling.details import MAX_FAILURES_IN_A_ROW, REREAD_DAYS
from forecourt.crawling.memory import CrawlMemory, OpenAdvert, Record
from forecourt.listings.record import ENDING_FLAGS, Flag, Listing
from forecourt.sources.page import BlockedError, MissingPageError, PageError
from forecourt.sources.source import Source

END_UNKNOWN = (
    "The site does not show where its results end, so there may be cars beyond this page. A listing that "
    "drops out is ended only once its own address says that it has gone."
)
# One or two dead addresses are ordinary exits. If there are more and none is alive, the site may be at fault,
# so a listed car's address is tried before they are believed.
_DEAD_WITHOUT_PROOF = 2


class Absentees:
    """Looks up one search's absent listings on one day.

    It adds two keys to an advert's remembered record: `looked_for` is the day of the last look-up, and
    `found` says whether the car was still on offer.
    """

    def __init__(self, source: Source, client: PoliteClient, memory: CrawlMemory, day: dt.date) -> None:
        self._source, self._client, self._memory, self._day = source, client, memory, day
        self.failure = ""

    def look_for(self, shown: Sequence[Listing], spare: int) -> list[Listing]:
        """Return a row for each absent listing whose address shows the car or says that it is taken down.

        Every listing is allowed one request for its advert page. One that has never used it spends it here.
        The others share the `spare` requests.
        """
        ids = {row.id for row in shown}
        absent = [
            ad for ad in self._memory.open_adverts() if ad.id not in ids and self._client.is_own(ad.url)
        ]
        known = self._memory.adverts([*ids, *(advert.id for advert in absent)])
        due = [advert for advert in absent if self._is_due(advert, known.get(advert.id, {}))]
        due.sort(
            key=lambda advert: (known.get(advert.id, {}).get("looked_for", ""), advert.last_seen, advert.id)
        )
        rows, failures = [], 0
        for advert in due:
            record = known.get(advert.id, {})
            if failures >= MAX_FAILURES_IN_A_ROW or (record and spare <= 0):
                continue
            if record:
                spare -= 1
            try:
                row = self._ask(advert.id, advert.url)
            except BlockedError as error:
                self.failure = str(error)
                break
            failures = 0 if row else failures + 1
            if row:
                rows.append(row)
            found = _is_on_offer(row) if row else record.get("found", False)
            known[advert.id] = record | {"looked_for": self._day.isoformat(), "found": found}
            self._memory.keep_advert(advert.id, known[advert.id])
        dead = sum(Flag.TAKEN_DOWN in row.flags for row in rows)
        has_worked = any("listing" in record or record.get("found") for record in known.values())
        if dead == len(rows) > (_DEAD_WITHOUT_PROOF if has_worked else 0) and not self._addresses_work(shown):
            return []
        return rows

    def _is_due(self, advert: OpenAdvert, record: Record) -> bool:
        if "looked_for" not in record:
            return True
        day = dt.date.fromisoformat(record["looked_for"])
        return day < advert.last_seen or (self._day - day).days >= (REREAD_DAYS if record["found"] else 1)

    def _ask(self, listing_id: str, url: str) -> Listing | None:
        """Fetch one advert. Return None if the answer is unclear, such as a redirect to other cars."""
        try:
            advert = read_advert(self._source, url, self._client.get(url, attempts=1), listing_id)
        except MissingPageError:
            return Listing(listing_id, url, flags=(Flag.TAKEN_DOWN,))
        except PageError as error:
            if blocks_the_site(error):
                raise
            self.failure = str(error)
            return None
        return replace(advert, id=listing_id, url=url)

    def _addresses_work(self, shown: Sequence[Listing]) -> bool:
        """Whether a listed car's address works. If it does not, a dead address proves nothing here."""
        listed = next((row for row in shown if row.url and self._client.is_own(row.url)), None)
        try:
            return listed is not None and bool(self._client.get(listed.url or "", attempts=1))
        except PageError:
            return False


def _is_on_offer(row: Listing) -> bool:
    return set(row.flags).isdisjoint(ENDING_FLAGS)
