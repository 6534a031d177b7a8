"""Checks a page's listings against one another: which are cars, their units, makes and ids."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from statistics import median

import numpy as np

from forecourt.errors import ForecourtError
from forecourt.listings.currencies import per_euro
from forecourt.listings.record import Flag, Listing, to_frame
from forecourt.listings.stated_names import complete_name
from forecourt.listings.titles import read_title, starts_with_make
from forecourt.sources.advert_ids import whole_address_id
from forecourt.sources.any_site.words import meanings
from forecourt.sources.files.options import ImportOptions
from forecourt.sources.files.scales import mileage_scale
from forecourt.sources.page import usual_currency
from forecourt.system import clock

# An advert without a mileage may be a new car or a spare part. A new car costs at least this share of the
# list's median price.
_CHEAPEST_NEW_SHARE = 0.3
_NEARLY_ALL = 0.9
# In euros. A list with a higher median price is misread, since even supercar dealers ask less.
_MOST_USUAL_PRICE = 700_000


def are_cars(listings: list[Listing]) -> list[bool]:
    """Return, for each listing, whether it is a car and not a motorcycle, a part or other goods."""
    prices = [listing.price for listing in listings if listing.price]
    least_new = _CHEAPEST_NEW_SHARE * median(prices) if prices else 0
    return [_is_car(listing, (listing.price or least_new) >= least_new) for listing in listings]


def _is_car(listing: Listing, is_dear: bool) -> bool:
    title = listing.title or ""
    if "maker" in meanings("other_goods", " ".join(title.split()[:3])):
        return False
    if listing.mileage is not None:
        return bool(listing.make or listing.year)
    if "thing" in meanings("other_goods", title):
        return bool(listing.year and listing.make and is_dear)
    return bool(
        (listing.year and (listing.make or listing.price)) or (listing.make and listing.price and is_dear)
    )


def settled_together(listings: list[Listing], chosen: Collection[str]) -> tuple[list[Listing], list[str]]:
    """Correct the listings by what the whole list shows, and return them with notes for the user.

    `chosen` are the fields whose columns the user has named.
    """
    listings, of_mileage = _with_units(_with_rare_makes(_without_hidden_badges(listings)))
    notes = [of_mileage] if of_mileage else []
    if "price" not in chosen and _are_too_dear(listings):
        listings = [replace(row, price=None) for row in listings]
        notes.append("The prices are left unknown: they are too large for cars, and may be in cents.")
    return _with_own_ids(listings), notes


def _are_too_dear(listings: list[Listing]) -> bool:
    in_euros = [row.price / rate for row in listings if row.price and (rate := per_euro(row.currency or ""))]
    return len(in_euros) > 1 and median(in_euros) > _MOST_USUAL_PRICE


def _without_hidden_badges(listings: list[Listing]) -> list[Listing]:
    """Drop a "sold" or "wanted" flag that every card has, since a style sheet must be hiding its badge."""
    idle = {flag for flag in (Flag.SOLD, Flag.WANTED) if all(flag in listing.flags for listing in listings)}
    if len(listings) < 2 or not idle:
        return listings
    return [replace(row, flags=tuple(flag for flag in row.flags if flag not in idle)) for row in listings]


def _with_rare_makes(listings: list[Listing]) -> list[Listing]:
    """Take a headline's first word for an unknown make, if nearly all the others start with a make."""
    if sum(starts_with_make(row.title or "") for row in listings) < _NEARLY_ALL * len(listings):
        return listings

    def named(listing: Listing) -> Listing:
        first, _, rest = read_title(listing.title or "").name.partition(" ")
        if listing.make or listing.model or not (rest and first.isalpha()):
            return listing
        make, model, trim = complete_name(first, None, title=rest)
        return replace(listing, make=make, model=model, trim=trim)

    return list(map(named, listings))


def _with_units(listings: list[Listing]) -> tuple[list[Listing], str | None]:
    """Give bare mileages the unit that other adverts name, or else check their scale as for a file."""
    if not any(row.mileage and not row.unit for row in listings):
        return listings, None
    if stated := {row.unit for row in listings if row.unit}:
        unit = min(stated) if len(stated) == 1 else None
        return [row if row.unit or row.mileage is None else replace(row, unit=unit) for row in listings], None
    cars, currency = to_frame(listings), usual_currency(listings) or ""
    try:
        scale, note = mileage_scale(
            cars, np.full(len(cars), clock.today().year), "", ImportOptions(currency, "km")
        )
    except ForecourtError:
        scale, note = 0, None
    # Too few Swedish cars do not show whether they count km or mil.
    if not scale or (scale == 1 and note and currency == "SEK"):
        return [
            replace(row, mileage=None) for row in listings
        ], "The mileages are left unknown, as their scale is not clear."
    return [
        replace(row, mileage=row.mileage and row.mileage * scale) for row in listings
    ], note if scale != 1 else None


def _with_own_ids(listings: list[Listing]) -> list[Listing]:
    """Give different cars that share an id their own ids, and keep a car that is shown twice only once."""
    cars = Counter(name for name, _, _ in {(row.id, row.year, row.mileage) for row in listings})
    distinct: dict[str, Listing] = {}
    twins: Counter[str] = Counter()
    for row in listings:
        name = whole_address_id(row.url) if row.url and cars[row.id] > 1 else row.id
        # Without an address, only the price tells a dealer's like cars apart.
        if not row.url and row.price and name in distinct and distinct[name].price not in (None, row.price):
            twins[name] += 1
            name = f"{name}-{twins[name] + 1}"
        distinct.setdefault(name, replace(row, id=name))
    return list(distinct.values())
