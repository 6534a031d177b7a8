"""Looks for listings at their own addresses, where their absence from the results proves nothing."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace

from forecourt.crawling.advert import read_advert
from forecourt.crawling.client import PoliteClient, blocks_the_site
from forecourt.crawling.details import OUTAGE, REREAD_DAYS
from forecourt.crawling.memory import CrawlMemory, OpenAdvert, Record
from forecourt.listings.record import ENDING_FLAGS, Flag, Listing
from forecourt.sources.page import BlockedError, MissingPageError, PageError
from forecourt.sources.source import Source

END_UNKNOWN = (
    "The site does not show where its results end, so there may be cars beyond this page. A listing that "
    "drops out is ended only once its own address says that it has gone."
)
# One or two dead addresses are ordinary exits. More, and none alive, may be the site's trouble.
_DEAD_WITHOUT_PROOF = 2


class Absentees:
    """An advert's record in the memory gains `looked_for`, the last day, and whether it was then `found`."""

    def __init__(self, source: Source, client: PoliteClient, memory: CrawlMemory, day: dt.date) -> None:
        self._source, self._client, self._memory, self._day = source, client, memory, day
        self.failure = ""

    def look_for(self, shown: Sequence[Listing], spare: int) -> list[Listing]:
        """A row for each listing whose address still shows it, or says that it is taken down.

        A listing whose page was never fetched has its one request left. The others share the `spare` ones.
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
            if failures >= OUTAGE or (record and spare <= 0):
                continue
            spare -= bool(record)
            try:
                row = self._ask(advert.id, advert.url)
            except BlockedError as error:
                self.failure = str(error)
                break
            failures = 0 if row else failures + 1
            rows += [row] if row else []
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
        """None for an answer that is not understood, such as a redirect to other cars."""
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
        """A dead address means nothing on a site whose listed cars have dead ones too."""
        listed = next((row for row in shown if row.url and self._client.is_own(row.url)), None)
        try:
            return listed is not None and bool(self._client.get(listed.url or "", attempts=1))
        except PageError:
            return False


def _is_on_offer(row: Listing) -> bool:
    return set(row.flags).isdisjoint(ENDING_FLAGS)
