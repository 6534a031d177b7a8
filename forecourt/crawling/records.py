"""Listings and pages as the plain JSON that a crawl's memory holds."""

import datetime as dt
from dataclasses import fields
from operator import attrgetter

from forecourt.crawling.memory import Record
from forecourt.listings.record import Flag, Listing
from forecourt.sources.page import End, Page
from forecourt.sources.privacy import storable

_FIELDS = [field.name for field in fields(Listing)]
_values = attrgetter(*_FIELDS)


def listing_record(listing: Listing) -> Record:
    """Return the listing's known fields as JSON values, without personal data."""
    stated = zip(_FIELDS, _values(storable(listing)), strict=True)
    record = {name: value for name, value in stated if value is not None}
    if listing.posted:
        record["posted"] = listing.posted.isoformat()
    return record


def listing_from(record: Record) -> Listing:
    typed: Record = {
        "posted": dt.date.fromisoformat(record["posted"]) if "posted" in record else None,
        "equipment": tuple(record.get("equipment", ())),
        "flags": tuple(map(Flag, record.get("flags", ()))),
    }
    return Listing(**record | typed)


def page_record(page: Page) -> Record:
    return vars(page) | {"listings": [listing_record(listing) for listing in page.listings], "reading": None}


def page_from(record: Record) -> Page:
    typed: Record = {
        "listings": tuple(map(listing_from, record["listings"])),
        "promoted": tuple(record["promoted"]),
        "parts": tuple(record["parts"]),
        "end": End(record.get("end", End.KNOWN)),
    }
    return Page(**record | typed)
