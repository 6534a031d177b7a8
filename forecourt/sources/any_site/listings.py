"""From what a page says of its adverts to listings, with an account of how they were read."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

from forecourt.display.phrases import count
from forecourt.listings.contacts import mask_contacts
from forecourt.listings.record import Flag, Listing, filled
from forecourt.sources.advert_ids import NOWHERE, card_id, described_id, short_hash
from forecourt.sources.any_site.cells import Entry
from forecourt.sources.any_site.claims import Claim, Claims, Confidence
from forecourt.sources.any_site.columns import moved_figures, page_columns
from forecourt.sources.any_site.details import flags_of, read_details
from forecourt.sources.any_site.judging import Judge, claims_of
from forecourt.sources.any_site.signs import bare_price_column, currency_of, distance_of
from forecourt.sources.any_site.whole_list import are_cars, settled_together
from forecourt.sources.layout import FIGURES, INCLUDE, Layout
from forecourt.sources.page import PageError, Reading
from forecourt.system import clock

# A price up to this many euros, on a car up to this many years old, is a lease payment or a bait. It is left
# unknown.
_LEAST_YOUNG_PRICE, _YOUNG_YEARS = 1_000, 5
# An id of any other shape may be an encoded VIN, so it is hashed. So is one that looks like a plate.
_PLAIN_ID = re.compile(r"[\w-]{1,16}|[0-9a-fA-F-]{32,36}")


@dataclass(frozen=True)
class _Row:
    entry: Entry
    listing: Listing
    # The column that gave each field.
    columns: dict[str, str]
    # Figures of which the advert has several, with nothing to tell them apart.
    unsettled: list[str]


def read_listings(entries: list[Entry], known: Layout, address: str) -> tuple[list[Listing], Reading]:
    """Turn a page's entries into listings, and return them with an account of how they were read.

    If the figures are no longer where the `known` layout has them, the layout is worked out afresh.
    """
    if moved := moved_figures(entries, known):
        if set(moved) & set(known.chosen.values()):
            raise PageError(
                "The site's pages have changed, and your corrections no longer fit: add it again."
            )
        known = Layout(chosen=known.chosen)
    claims = [claims_of(entry.cells, known.chosen) for entry in entries]
    if column := bare_price_column(entries, claims, known):
        claims = [claims_of(entry.cells, {**known.chosen, column: "price"}) for entry in entries]
    judge = Judge(claims, known)
    adverts = zip(entries, claims, flags_of(entries), strict=True)
    rows = [_row(entry, own, flags, judge, known, address) for entry, own, flags in adverts]
    cars: list[_Row] = []
    others: list[_Row] = []
    for row, is_car in zip(rows, are_cars([row.listing for row in rows]), strict=True):
        (cars if is_car or row.entry.linked or known.includes_all else others).append(row)
    # A headline gives the make, the model and the trim too.
    used = {column: field for row in cars for field, column in row.columns.items()}
    used |= {row.columns["title"]: "title" for row in cars if "title" in row.columns}
    columns = page_columns([row.entry for row in cars], used, known.chosen)
    listings, notes = settled_together([row.listing for row in cars], known.chosen.values())
    set_aside = tuple(row.listing for row in others)
    return listings, Reading(columns, (*_notes(cars, len(others)), *notes), judge.layout, moved, set_aside)


def _notes(cars: list[_Row], others: int) -> tuple[str, ...]:
    unsettled = Counter(field for row in cars for field in row.unsettled)
    notes = [f"Set aside, as not for a car: {count(others, 'advert')}."] if others else []
    notes += [
        f"The {field} is left unknown on {count(n, 'advert')} with several." for field, n in unsettled.items()
    ]
    return tuple(notes)


def _row(
    entry: Entry, claims: Claims, flags: tuple[Flag, ...], judge: Judge, known: Layout, address: str
) -> _Row:
    settled = {field: claim for field in FIGURES if (claim := judge.settle(field, claims[field]))}
    if _is_too_cheap(settled.get("price"), settled.get("year")):
        del settled["price"]
    details = read_details(entry, known.chosen)
    fields = {field: value for field, (value, _) in details.items()} | _figures(
        settled, entry, address, judge
    )
    flags = (
        *flags,
        *_price_flags(settled.get("price"), claims["price"], fields.get("currency")),
    )
    url = entry.url if entry.url and not entry.url.startswith(NOWHERE) else None
    listing = Listing("", url, flags=flags, **fields)
    listing = replace(listing, id=_id(entry) or described_id(listing))
    columns = {field: claim.column for field, claim in settled.items()}
    columns |= {field: place for field, (_, place) in details.items()}
    rivals = {
        field: {c.value for c in claims[field] if c.confidence >= Confidence.PLAIN} for field in FIGURES
    }
    unsettled = [field for field, values in rivals.items() if field not in settled and len(values) > 1]
    return _Row(entry, _with_linked(listing, entry.linked, known), columns, unsettled)


def _is_too_cheap(price: Claim | None, year: Claim | None) -> bool:
    if not (price and year and price.is_shown and price.confidence < Confidence.CHOSEN):
        return False
    return price.in_euros <= _LEAST_YOUNG_PRICE and year.value >= clock.today().year - _YOUNG_YEARS


def _figures(settled: dict[str, Claim], entry: Entry, address: str, judge: Judge) -> dict[str, Any]:
    found: dict[str, Any] = {}
    if year := settled.get("year"):
        found |= {"year": int(year.value), "month": year.figure.month}
    if mileage := settled.get("mileage"):
        is_swedish = "SEK" in judge.currencies or not judge.currencies
        found["mileage"], found["unit"] = distance_of(mileage, entry, is_swedish)
    if price := settled.get("price"):
        found |= {
            "price": price.value,
            "currency": currency_of(price, entry, entry.url or address, found.get("unit")),
        }
    return found


def _price_flags(price: Claim | None, amounts: list[Claim], currency: str | None) -> list[Flag]:
    if price:
        # American prices never include sales tax.
        is_american = "USD" in price.currencies or currency in ("USD", "CAD")
        return [Flag.WITHOUT_VAT] if price.doubt == "net" and not is_american else []
    doubts = {amount.doubt for amount in amounts}
    return [Flag.INSTALMENT] if "rate" in doubts and "" not in doubts else []


def _id(entry: Entry) -> str | None:
    if entry.url:
        return card_id(entry.url)
    if not entry.id or entry.id.isdecimal():
        return entry.id
    is_plain = _PLAIN_ID.fullmatch(entry.id) and mask_contacts(entry.id) == entry.id
    return entry.id if is_plain else short_hash(entry.id)


def _with_linked(listing: Listing, linked: Listing | None, known: Layout) -> Listing:
    """Merge a listing with its JSON-LD.

    JSON-LD names its fields, so its words win. Its figures do not, since they have already been judged with
    all the others.
    """
    if linked is None:
        return listing
    replaced: dict[str, Any] = dict.fromkeys({*FIGURES, *known.chosen.values()} - {"ignore", INCLUDE})
    replaced |= {
        "id": linked.id if linked.url or not listing.url else listing.id,
        "month": linked.month if linked.year == listing.year else None,
        "flags": tuple(flag for flag in linked.flags if not (flag == Flag.INSTALMENT and listing.price)),
    }
    # What follows another model's name in the headline is no trim of this one.
    is_other_model = linked.model and listing.model and linked.model != listing.model
    return filled(replace(linked, **replaced), replace(listing, trim=None) if is_other_model else listing)
