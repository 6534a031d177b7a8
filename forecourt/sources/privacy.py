"""A listing as it may be stored: about a car, not a person."""

from dataclasses import replace

from forecourt.listings.contacts import mask_contacts
from forecourt.listings.record import Listing
from forecourt.sources.advert_ids import has_vin


def without_vin(listing: Listing) -> Listing:
    """Many American dealers put the VIN in an advert's address, which then cannot be kept."""
    return replace(listing, url=None) if listing.url and has_vin(listing.url) else listing


def storable(listing: Listing) -> Listing:
    """For a listing that is kept or shown without passing through `normalise`, which masks contacts too."""
    return replace(
        without_vin(listing),
        title=listing.title and mask_contacts(listing.title),
        trim=listing.trim and mask_contacts(listing.trim),
        location=listing.location and mask_contacts(listing.location),
    )
