"""Listings and pages as the plain JSON that a crawl's memory holds."""

import datetime as dt
from dataclasses import fields

from forecourt.crawling.memory import Record
from forecourt.listings.record import Flag, Listing
from forecourt.sources.page import Page
from forecourt.sources.privacy import storable

_LISTING_FIELDS = [field.name for field in fields(Listing)]
_UNKNOWN: tuple[object, ...] = (None, (), {})


def listing_record(listing: Listing) -> Record:
    listing = storable(listing)
    record = {name: value for name in _LISTING_FIELDS if (value := getattr(listing, name)) not in _UNKNOWN}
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
    return vars(page) | {"listings": [listing_record(listing) for listing in page.listings]}


def page_from(record: Record) -> Page:
    typed: Record = {
        "listings": tuple(map(listing_from, record["listings"])),
        "promoted": tuple(record["promoted"]),
        "parts": tuple(record["parts"]),
    }
    return Page(**record | typed)
