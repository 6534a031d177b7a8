"""What one search or file showed on one day."""

import datetime as dt
from dataclasses import dataclass
from enum import StrEnum

import pandas as pd

# The site of listings from files, unless the user names one.
FILE_SITE = "file"
# The version of the file reader. Raise it in each release that reads some files differently, so that
# importing a stored file again replaces its earlier reading.
READING = 2
# The cause of a snapshot that stands in until a long first crawl has ended.
ROWS_ONLY = "Its advert pages have not been read yet."


class Kind(StrEnum):
    SEARCH = "search"
    # A dated file with real ids. It makes a history if its ids recur from day to day.
    FILE = "file"
    # A saved page, or a file with no date or no ids. It ends no listing.
    SAMPLE = "sample"


class Completeness(StrEnum):
    COMPLETE = "complete"
    PARTIAL = "partial"
    # The site never shows where its results end, so the listings that they left out were looked for at their
    # own addresses.
    CHECKED = "checked"
    BLOCKED = "blocked"


@dataclass(frozen=True)
class Snapshot:
    day: dt.date
    site: str
    # The search's URL or the file's name.
    origin: str
    kind: Kind
    # Normalised, with the listing columns. An id may repeat; `history` settles which row counts.
    listings: pd.DataFrame
    status: Completeness = Completeness.COMPLETE
    cause: str = ""
    date_assumed: bool = False
    # The search's price filter, in the market's currency.
    price_floor: float | None = None
    price_cap: float | None = None
    # Whether it fell short through an outage, so that a later crawl may do better. This is not stored.
    may_pass: bool = False
