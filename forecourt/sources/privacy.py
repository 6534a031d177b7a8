"""Removes personal data from a listing and its address before they are stored or shown."""

import re
from dataclasses import replace
from typing import Any
from urllib.parse import unquote_plus

from forecourt.listings.contacts import mask_contacts, without_contacts
from forecourt.listings.flags import read_flags
from forecourt.listings.record import Listing
from forecourt.sources import urls
from forecourt.sources.advert_ids import is_personal, may_name_advert, numbered_id

# The fields in which a seller writes freely.
FREE_TEXTS = ("title", "model", "trim", "location")
_ABOUT_A_PERSON = re.compile(
    r"(?i)(?:\w*phone\w*|tel|mobile|\w*mail|whatsapp|contact\w*|plate|reg|vrm|post_?code|zip|lat|lon|lng)"
    r"|(?:seller|user|owner|first|last|full)[_-]?(?:name|id)?"
)
# Five digits in a path may be a postcode.
_LEAST_DIGITS_OF_AN_ID = 6
# A fragment only moves within the page, unless a script routes by it: '#/car/17'.
_FRAGMENT = re.compile(r"#(?![/!]).*")


def advert_address(url: str) -> str:
    """The address, with only the parameters that may be needed to find the advert.

    '/ad/8100000?seller=anna@example.org&from=list' gives '/ad/8100000'.
    '/index.php?view=car&id=17' stays as it is.
    """
    path, _, query = (_FRAGMENT.sub("", url) if "#" in url else url).partition("?")
    if not query:
        return path
    path_has_id = len(numbered_id(path) or "") >= _LEAST_DIGITS_OF_AN_ID

    def is_needed(pair: str) -> bool:
        name, _, value = map(unquote_plus, pair.partition("="))
        if (
            _ABOUT_A_PERSON.fullmatch(name)
            or re.fullmatch(urls.NON_IDENTIFYING, name, re.IGNORECASE)
            or "@" in value
        ):
            return False
        # An advert's own number may have the shape of a phone's.
        is_phone = value.lstrip().startswith(("0", "+")) and mask_contacts(value) != value
        return may_name_advert(name) or not (path_has_id or is_phone)

    return f"{path}?{'&'.join(filter(is_needed, query.split('&')))}".removesuffix("?")


def storable_address(url: str) -> str | None:
    """Return the address to store, or None if it is still personal after trimming.

    Many American dealers put the VIN in the path.
    """
    address = advert_address(url)
    return None if is_personal(address) else address


def with_storable_address(listing: Listing) -> Listing:
    address = listing.url and storable_address(listing.url)
    return listing if address == listing.url else replace(listing, url=address)


def storable(listing: Listing) -> Listing:
    """Return the listing without contact details in its free text or its address.

    Use it for a listing that is stored or shown without passing through `normalise`, which cuts contacts too.
    """
    for name in FREE_TEXTS:
        if (words := getattr(listing, name)) and (kept := without_contacts(words)) != words:
            # What is cut off may also say that the car is damaged.
            flags = tuple(sorted({*listing.flags, *read_flags(words)}))
            change: dict[str, Any] = {name: kept or None, "flags": flags}
            listing = replace(listing, **change)
    return with_storable_address(listing)
