"""A listing as it may be stored: about a car, not a person."""

from dataclasses import replace
from typing import Any

from forecourt.listings.contacts import mask_contacts
from forecourt.listings.record import Listing
from forecourt.sources.advert_ids import has_vin


def without_vin(listing: Listing) -> Listing:
    """Many American dealers put the VIN in an advert's address, which then cannot be kept."""
    return replace(listing, url=None) if listing.url and has_vin(listing.url) else listing


def storable(listing: Listing) -> Listing:
    """For a listing that is kept or shown without passing through `normalise`, which masks contacts too."""
    for name in ("title", "trim", "location"):
        if (words := getattr(listing, name)) and (masked := mask_contacts(words)) != words:
            change: dict[str, Any] = {name: masked}
            listing = replace(listing, **change)
    return without_vin(listing)
