"""AutoScout24, and AutoTrader.ca on the same platform. Every page holds its data as Next.js JSON."""

import math
import re
from typing import Any

from forecourt.listings.currencies import read_currency
from forecourt.listings.dates import read_date
from forecourt.listings.record import Flag, Listing
from forecourt.listings.units import engine_measures, horsepower
from forecourt.listings.vocabulary import is_rate
from forecourt.sources import urls
from forecourt.sources.document import Document, read_json
from forecourt.sources.page import Page
from forecourt.sources.prices import read_price
from forecourt.sources.source import Source
from forecourt.sources.values import at, count, first_of, flags, items, known, month, number, text, year

_PAGE_SIZE = 20
_PAGE_CAP = 200
_DATA_BLOCK = r"""__NEXT_DATA__["']?(?:\s[^<>]{0,200})?>"""
_FUELS = {
    "B": "petrol", "D": "diesel", "E": "electric", "2": "hybrid", "3": "diesel hybrid", "L": "lpg",
    "C": "cng", "H": "hydrogen", "M": "ethanol",
}  # fmt: skip
_CONDITIONS = {
    "N": "new",
    "U": "used",
    "J": "nearly new",
    "O": "used",
    "D": "demonstrator",
    "S": "pre-registered",
}
_BODIES = {"Compact": "hatchback", "StationWagon": "estate", "OffRoad": "suv"}
_CANADA = ("autotrader.ca", "autohebdo.net")


class AutoScout24(Source):
    name = "autoscout24"
    hosts = (
        *(f"autoscout24.{end}" for end in ("com", "de", "at", "be", "es", "fr", "it", "lu", "nl")),
        *_CANADA,
    )
    unit = "km"
    terms = (
        "A review of July 2026 reports that AutoScout24's terms ban automated queries and building a "
        "database from the results: read the terms for your country, or get permission, before you crawl it."
    )
    tested_on = "Five pages saved in 2026 from the German, Dutch and Canadian sites; not tried live."
    price_parameters = ("pricefrom", "priceto")
    year_parameters = ("fregfrom", "fregto")
    # With the newest first, an advert that arrives during the crawl only makes another one appear twice. None
    # is missed.
    stable_order = (("sort", "age"), ("desc", "1"))
    advert_path = re.compile(r"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})/?$")

    def currency_at(self, url: str) -> str | None:
        site = urls.site_of(url)
        return "CAD" if site in _CANADA else "EUR" if site in self.hosts else None

    def recognises(self, document: Document) -> bool:
        data = _page_data(document)
        rows = items(data.get("listings")) if "numberOfResults" in data else [data.get("listingDetails")]
        return all(at(row, "vehicle") for row in rows[:1])

    def parse(self, document: Document) -> Page | None:
        data = _page_data(document)
        if details := data.get("listingDetails"):
            url = document.address or urls.absolute(text(at(details, "webPage"), urls.MAX_URL_LENGTH))
            advert = _listing(details, url)
            return Page((advert,), is_advert=True) if advert else None
        if not isinstance(data.get("listings"), list):
            return None
        url = document.url or urls.absolute(text(data.get("pagePath")), document.address) or document.address
        # Where few cars match, the site fills the page with near misses in sections of their own.
        rows = [row for row in data["listings"] if at(row, "searchResultSection") != "Recommendations"]
        read = (_listing(row, urls.absolute(text(at(row, "url")), url)) for row in rows)
        listings = tuple(filter(None, read))
        total = count(data.get("numberOfResults"))
        last_page = count(data.get("numberOfPages")) or min(math.ceil((total or 0) / _PAGE_SIZE), _PAGE_CAP)
        here = urls.page_number(url) if document.url else count(at(data, "pageQuery", "page")) or 1
        return Page(
            listings,
            next_url=urls.with_parameter(url, "page", here + 1) if listings and here < last_page else None,
            total=total,
            last_page=last_page or None,
            promoted=tuple(text(at(row, "id")) or "" for row in rows if at(row, "searchResultType") == "Nfm"),
        )


def _page_data(document: Document) -> dict[str, Any]:
    """Return the Next.js page data, from an HTML page or from the JSON that the site's script fetches."""
    data = at(document.json_after(_DATA_BLOCK), "props", "pageProps") or at(
        read_json(document.text), "pageProps"
    )
    return data if isinstance(data, dict) else {}


def _raw(value: Any) -> Any:
    """Unwrap a value that dealers' pages give as {"raw": ..., "formatted": ...}."""
    return value.get("raw", value.get("formatted")) if isinstance(value, dict) else value


def _listing(item: Any, url: str | None) -> Listing | None:
    """Read a result row, a row of a dealer's stock or an advert. Each names the same facts differently."""
    listing_id, car = text(at(item, "id")), at(item, "vehicle")
    if not listing_id or not isinstance(car, dict):
        return None
    tracking, raw = at(item, "tracking"), car.get("rawData")
    details = {text(at(part, "iconName")): at(part, "data") for part in items(item.get("vehicleDetails"))}
    registered = (
        at(tracking, "firstRegistration")
        or car.get("firstRegistrationDateRaw")
        or _raw(car.get("firstRegistrationDate"))
    )
    make, model, trim = text(car.get("make")), text(car.get("model")), text(car.get("modelVersionInput"))
    model = None if model == "Unspecified" else model
    fuel_code = text(at(tracking, "fuelType") or at(car, "fuelCategory", "raw")) or ""
    body = text(at(raw, "bodyType", "raw") or _raw(car.get("bodyType")))
    mileages = (at(tracking, "mileage"), car.get("mileageInKmRaw"), _raw(car.get("mileageInKm")))
    price, currency, price_flags = _price(item)
    damaged = (
        car.get("isCurrentlyDamaged") is True or at(raw, "condition", "damage", "isCurrentlyDamaged") is True
    )
    posted = text(item.get("createdTimestampWithOffset"))
    return Listing(
        id=listing_id,
        url=url,
        title=" ".join(filter(None, (make, model, trim))) or None,
        price=price,
        currency=currency,
        make=make,
        model=model,
        trim=trim,
        year=year(registered) or year(car.get("modelYear")),
        month=month(registered),
        mileage=first_of(map(number, mileages)),
        unit="km",
        fuel=_FUELS.get(fuel_code.upper()) or text(car.get("fuel")),
        gearbox=text(
            car.get("transmission")
            or _raw(at(raw, "engine", "transmissionType") or car.get("transmissionType"))
        ),
        body=_BODIES.get(body or "", body),
        drive=text(car.get("driveTrain")),
        engine_cc=number(car.get("rawDisplacementInCCM") or car.get("engineDisplacementInCCM")),
        power_hp=number(car.get("rawPowerInHp") or _raw(car.get("powerInHp")))
        or horsepower(engine_measures(text(details.get("speedometer")) or "")),
        colour=text(car.get("bodyColor")),
        condition=_CONDITIONS.get(text(car.get("offerType")) or ""),
        seller={"Dealer": "dealer", "PrivateSeller": "private", "Private": "private"}.get(
            text(at(item, "seller", "type")) or ""
        ),
        location=text(at(item, "location", "city")),
        posted=read_date(posted) if posted else None,
        equipment=_equipment(car.get("equipment")),
        flags=(*price_flags, *flags(item.get("description")), *([Flag.DAMAGED] if damaged else [])),
        extras=known(variant=car.get("variant"), owners=count(_raw(car.get("noOfPreviousOwners")))),
    )


def _price(item: Any) -> tuple[float | None, str | None, tuple[Flag, ...]]:
    public = at(item, "prices", "public")
    shown = text(at(item, "price", "priceFormatted") or at(public, "price"))
    if at(public, "onRequestOnly") is True:
        return None, None, ()
    # The platform's only dollar is the Canadian one.
    currency = read_currency(shown or "", "CAD")
    exact = number(at(public, "priceRaw") or at(item, "price", "priceRaw") or at(item, "tracking", "price"))
    if exact and not is_rate(shown or ""):
        return exact, currency, ()
    price = read_price(shown)
    return price.amount, currency, price.flags


def _equipment(groups: Any) -> tuple[str, ...]:
    listed = groups.values() if isinstance(groups, dict) else ()
    return tuple(name for group in listed for entry in items(group) if (name := text(at(entry, "id"))))
