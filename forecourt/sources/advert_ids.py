"""Derives a lasting id for an advert on a site that has no source of its own."""

import hashlib
import re
from functools import lru_cache
from urllib.parse import unquote, urlencode

from forecourt.listings.contacts import has_contact_in_address
from forecourt.listings.record import Listing
from forecourt.sources import urls

# Stands in for the unknown address of a saved page, so that its relative links still give ids.
NOWHERE = "https://unknown.invalid/"

_VIN = re.compile(r"(?<![a-z0-9])(?=[0-9]{0,16}[a-z])[a-hj-npr-z0-9]{13}[0-9]{4}(?![a-z0-9])", re.I)
# A quick test before `_VIN`, since few addresses have a word of 17 characters.
_VIN_LENGTH = re.compile(r"[a-zA-Z0-9]{17}")
# A quick test before the slow search for contacts: an at sign, or digits shaped like a phone number.
_MAY_HOLD_CONTACT = re.compile(r"@|%40|%2[Bb]\d|[-_+]0\d\d|\d{3}[-_.]\d{3}[-_.]\d\d")
_ID_PARAMETER = re.compile(r"(?:ad|advert|auto|car|item|listing|offer|stock|vehicle|v)?[-_]?id", re.I)
# These may hold a number, or a word that many adverts share: "stock=used".
_NUMBER_PARAMETERS = ("stock", "vehicle", "car")
# The number after one of these is the seller's, the same for all of its cars.
_SELLER_NUMBER = re.compile(
    r"/(?:dealer(?:ship)?|haendler|seller|shop|store|showroom|garage)s?/\d+(?=/.*\d)", re.I
)
_ID_IN_PATH = (
    re.compile(r"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})", re.I),
    re.compile(r"/(\d{5,})(?:/|$)"),
    # A shorter or a round number at the end of a slug may be a year, a price or a mileage.
    re.compile(r"(?<![a-z0-9])(\d{7,}|\d{6}(?<!00))$", re.I),
    re.compile(r"/(\d{6,})-[^/]*$"),
)
# "/car/17" and "/stock/ab123", but not "/ford/2018" or "/17/details".
_SHORT_PATH = re.compile(r"(?:/[^/\d]+)?/(?!(?:19|20)\d\d$)([^/]*\d[^/]*)")
# Longer than any price or mileage that is not round.
_LONG_NUMBER_IN_SLUG = re.compile(r"(?<![a-zA-Z0-9])[a-zA-Z]?\d{8,}(?<!000)(?![a-zA-Z0-9])")
_STOCK_PARAMETER = re.compile(
    r"(?i)stock|vin|sku|(?:^|[_-])(?:no|nr|num\w*|code)$|(?:car|ad|auto|vehicle|listing)"
)
_FILE_ENDING = re.compile(r"\.(?:html?|php|aspx?)$")
_MAX_ID_LENGTH = 120
_HYPHENS_OF_A_SLUG = 3


def has_vin(written: str) -> bool:
    return bool(_VIN_LENGTH.search(written) and _VIN.search(written))


def is_personal(name: str) -> bool:
    """Whether an id or an address holds a VIN, an e-mail address or a number to call."""
    return has_vin(name) or bool(_MAY_HOLD_CONTACT.search(name) and has_contact_in_address(unquote(name)))


def may_name_advert(parameter: str) -> bool:
    """Whether a query parameter's name suggests an advert's number, as `id` and `stock_no` do."""
    return bool(_ID_PARAMETER.fullmatch(parameter) or _STOCK_PARAMETER.search(parameter))


def _path(url: str) -> str:
    return _FILE_ENDING.sub("", unquote(urls.path_of(url))).removesuffix("/index").removesuffix("/")


def numbered_id(url: str) -> str | None:
    """Return the site's own number for the advert, if its address has one. It outlasts a new headline."""
    for name, value in urls.parameters(url):
        if _ID_PARAMETER.fullmatch(name) or (name.lower() in _NUMBER_PARAMETERS and re.search(r"\d", value)):
            return impersonal(value)
    path = _SELLER_NUMBER.sub("", _path(url))
    for pattern in _ID_IN_PATH:
        if found := pattern.search(path):
            return found[1]
    return None


def address_id(url: str) -> str:
    """Return the advert's number or, if its address has none, an id made of the whole address."""
    if numbered := numbered_id(url):
        return numbered
    short = None if urls.filter_parameters(url) else _SHORT_PATH.fullmatch(_path(url))
    return impersonal(short[1]) if short else whole_address_id(url)


@lru_cache(maxsize=32_768)
def card_id(url: str) -> str:
    """Return the id for a link on a result card.

    It differs from `address_id` mainly in dropping the query when the path already names the car, as
    '/used/ford-focus-zetec-2019' does. On a card, such a query only tracks the visitor.
    """
    path = _path(url)
    last = path.rpartition("/")[2]
    # Of two long numbers, one may be the seller's.
    if "-" not in last and len(re.findall(r"\d{6,}", last)) > 1:
        return impersonal(last)
    if not numbered_id(url) and len(numbers := _LONG_NUMBER_IN_SLUG.findall(last)) == 1:
        return numbers[0]
    # Five digits above a car's name may be a postcode.
    if re.search(r"/\d{5}/[^/]*-[^/]*$", path) and numbered_id(url) == path.split("/")[-2]:
        return whole_address_id(url.partition("?")[0])
    is_named = path.count("-") >= _HYPHENS_OF_A_SLUG and re.search(r"\d", path)
    has_number = any(_STOCK_PARAMETER.search(name) for name, _ in urls.filter_parameters(url))
    return numbered_id(url) or address_id(url.partition("?")[0] if is_named and not has_number else url)


def whole_address_id(url: str) -> str:
    path, query = _path(url).strip("/"), urlencode(sorted(urls.filter_parameters(url)))
    return impersonal(f"{path}?{query}" if query else path or "/")


def impersonal(name: str) -> str:
    """The id, or a hash of it if it cannot be stored."""
    is_storable = len(name) <= _MAX_ID_LENGTH and name.isprintable() and not is_personal(name)
    return name if is_storable else short_hash(name)


def described_id(car: Listing) -> str:
    """Hash the facts that stay the same while a car is on sale, for an advert with no other id."""
    facts = (
        car.make,
        car.model,
        car.trim,
        car.year,
        car.month,
        car.mileage,
        car.colour,
        car.fuel,
        car.gearbox,
    )
    return short_hash(repr(facts if car.mileage else (*facts, car.title)))


def short_hash(name: str) -> str:
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:12]
