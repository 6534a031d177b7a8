"""Reads one JSON-LD vehicle as a listing."""

import re
from functools import lru_cache
from typing import Any

from forecourt.listings import units
from forecourt.listings.dates import read_date
from forecourt.listings.families import without_make
from forecourt.listings.record import PANEL_STATES, PANELS, Flag, Listing, Unit
from forecourt.listings.stated_names import complete_name
from forecourt.listings.titles import read_title
from forecourt.listings.vocabulary import read_make
from forecourt.sources import urls, values
from forecourt.sources.json_ld import Graph, Node, types
from forecourt.sources.json_ld_offer import asking_price
from forecourt.sources.values import at, first_of, items, number

_SOLD = re.compile("SoldOut|OutOfStock|Discontinued")


def vehicle_url(node: Node, graph: Graph, base: str) -> str | None:
    if url := urls.absolute(values.text(node.get("url"), urls.MAX_URL_LENGTH), base):
        return url
    page = graph.one(node.get("mainEntityOfPage"))
    links = [at(graph.one(node.get("offers")), "url"), at(page, "url"), at(page, "@id") or page]
    if (values.text(node.get("@id")) or "").startswith(("http", "/")):
        links.append(node["@id"])
    return first_of(urls.absolute(values.text(link, urls.MAX_URL_LENGTH), base) for link in links)


def read_vehicle(node: Node, graph: Graph, listing_id: str, url: str | None) -> Listing:
    offers = [offer for offer in map(graph.resolve, items(node.get("offers"))) if isinstance(offer, dict)]
    price, offer = asking_price(offers, graph), offers[0] if offers else {}
    title = graph.text(node.get("name"))
    brand = graph.text(node.get("brand")) or graph.text(node.get("manufacturer"))
    make = brand and (read_make(brand) or brand)
    stated = without_make(graph.text(node.get("model")) or "", make or "")
    make, model, trim = complete_name(make, stated, graph.text(node.get("vehicleConfiguration")), title)
    year, month = _registered(node)
    mileage, unit = _mileage(graph.one(node.get("mileageFromOdometer")), price.currency)
    engine = graph.one(node.get("vehicleEngine"))
    displacement = at(engine, "engineDisplacement") or node.get("engineDisplacement")
    posted = values.text(node.get("datePosted") or node.get("datePublished") or offer.get("validFrom"))
    is_sold = _SOLD.search(values.text(offer.get("availability")) or "")

    def term(value: Any) -> str | None:
        return _term(graph.text(value)) if value else None

    return Listing(
        id=listing_id,
        url=url,
        title=title,
        price=price.amount,
        currency=price.currency,
        make=make,
        model=model,
        trim=trim,
        year=year or _leading_year(title, make),
        month=month,
        mileage=mileage,
        unit=unit,
        fuel=term(node.get("fuelType") or at(engine, "fuelType")),
        gearbox=term(node.get("vehicleTransmission")),
        body=term(node.get("bodyType")),
        drive=term(node.get("driveWheelConfiguration")),
        engine_cc=units.in_cc(number(_quantity(graph.one(displacement))[0])) if displacement else None,
        power_hp=_power_hp(engine) if engine else None,
        colour=graph.text(node.get("color")),
        condition=_term(values.text(node.get("itemCondition") or offer.get("itemCondition"))),
        seller=_seller(offer, graph),
        location=_town(offer, graph),
        posted=read_date(posted) if posted else None,
        flags=(*price.flags, *values.flags(node.get("description")), *([Flag.SOLD] if is_sold else [])),
        **_properties(node),
    )


def _registered(node: Node) -> tuple[int | None, int | None]:
    for key in ("dateVehicleFirstRegistered", "productionDate", "vehicleModelDate", "modelDate"):
        if key in node and (year := values.year(node[key])):
            return year, values.month(node[key])
    return None, None


def _seller(offer: Node, graph: Graph) -> str | None:
    seller = offer.get("seller") or offer.get("offeredBy")
    kinds = types(graph.one(seller)) if seller else ()
    return "private" if "person" in kinds else "dealer" if "autodealer" in kinds else None


def _town(offer: Node, graph: Graph) -> str | None:
    """Return the seller's town, without any postcode."""
    place = offer.get("availableAtOrFrom")
    town = values.text(at(graph.one(place), "address", "addressLocality")) if place else None
    return town and values.text(" ".join(word for word in town.split() if not re.search(r"\d", word)))


def _properties(node: Node) -> dict[str, Any]:
    """Read equipment and damage from `additionalProperty`.

    A property whose value is `true` is equipment. Those named like our panel fields or `heavy_damage` are
    damage. The others are ignored, since plates and VINs turn up among them.
    """
    if "additionalProperty" not in node:
        return {}
    stated = {values.text(at(part, "name")): at(part, "value") for part in items(node["additionalProperty"])}
    heavy_damage = stated.pop("heavy_damage", None)
    return {
        "equipment": tuple(name for name, value in stated.items() if name and value is True),
        "heavy_damage": heavy_damage if isinstance(heavy_damage, bool) else None,
        "panels": {name: state for name, state in stated.items() if name in PANELS and state in PANEL_STATES},
    }


@lru_cache(maxsize=1_024)
def _term(written: str | None) -> str | None:
    """'https://schema.org/UsedCondition' gives 'Used'. A bare number is a site's private code."""
    if written is None or written.isdecimal():
        return None
    name = re.sub(r"^https?://.*/|^schema:|(?:Condition|Configuration)$", "", written)
    return written if name == written else re.sub("(?<=[a-z])(?=[A-Z])", " ", name) or None


def _leading_year(title: str | None, make: str | None) -> int | None:
    """Return the year that starts a title. A year further on may be that of an inspection."""
    titled = read_title(title or "", make or "")
    return titled.years[0] if titled.is_led_by_year else None


def _quantity(value: Any) -> tuple[Any, str]:
    """A QuantitativeValue, or text such as '184.150 KMT', as its amount and the words for its unit."""
    if not isinstance(value, dict):
        return value, ""
    code, name = values.text(value.get("unitCode")), values.text(value.get("unitText"))
    return value.get("value"), f"{code or ''} {name or ''}"


def _mileage(value: Any, currency: str | None) -> tuple[float | None, Unit | None]:
    written, words = _quantity(value)
    amount = number(written)
    if amount is None:
        return None, None
    in_value = (values.text(written) or "") if isinstance(written, str) else ""
    if units.is_in_swedish_miles(f"{in_value} {words}", currency):
        return amount * units.KM_PER_SWEDISH_MILE, "km"
    named = units.units_in(words)
    unit = units.distance_unit(named) or units.distance_unit(units.units_beside(in_value))
    return units.scaled(amount, in_value, units.scale_of(named)), unit


def _power_hp(engine: Any) -> float | None:
    """Return the power, from kilowatts if they are given, since sites label metric horsepower as BHP."""
    measures: dict[str, float] = {}
    for power in items(at(engine, "enginePower") if isinstance(engine, dict) else engine):
        written, words = _quantity(power)
        stated = dict.fromkeys(units.units_in(words), amount) if (amount := number(written)) else {}
        measures = units.engine_measures(values.text(written) or "") | stated | measures
    return units.horsepower({"kw": measures["kw"]} if "kw" in measures else measures)
