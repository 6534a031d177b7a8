"""Finds the vehicles in a page's JSON-LD, however they are nested, and reads each as a listing."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from forecourt.listings.currencies import read_currency
from forecourt.listings.dates import read_date
from forecourt.listings.numbers import HP_PER_KW
from forecourt.listings.record import PANEL_STATES, PANELS, Flag, Listing, Unit
from forecourt.listings.vocabulary import read_make, split_make, split_model
from forecourt.sources import urls, values
from forecourt.sources.document import MAX_JSON_DEPTH, TOO_DEEP, Document, read_json
from forecourt.sources.page import PageError
from forecourt.sources.prices import RATE, Price
from forecourt.sources.values import at, first_of, items, number

Node = dict[str, Any]

_SCRIPT = re.compile(r"<script\s[^>]*ld\+json", re.I)
_SCRIPT_END = re.compile("</script", re.I)
_VEHICLE_TYPES = {"car", "vehicle", "motorizedvehicle", "automobile"}
# These make a plain Product a car.
_VEHICLE_FACTS = (
    "mileageFromOdometer",
    "vehicleModelDate",
    "vehicleEngine",
    "vehicleTransmission",
    "fuelType",
)
# What lies under these describes a model or something else, and is not for sale here.
_NOT_ON_OFFER = {"model", "brand", "itemReviewed", "isVariantOf", "isAccessoryOrSparePartFor", "breadcrumb"}
_ASIDE = {"itemListElement", "isSimilarTo", "isRelatedTo"}
_FINANCE = re.compile(
    r"leas(?:e|ing)|financ|finanz|\bpc[ph]\b|hire|install?ment|down ?payment|deposit|subscr", re.I
)
_LIST_PRICE = re.compile(r"ListPrice|MSRP|SRP|Strikethrough|InvoicePrice", re.I)
_MILES = re.compile(r"(?<![a-z])(?:smi|mi|miles?)\b", re.I)
_KILOMETRES = re.compile(r"(?<![a-z])(?:kmt?|kms|kilomet\w+)\b", re.I)
# A site has few models and many cars.
_split_model_name = lru_cache(maxsize=4_096)(split_make)


@dataclass(frozen=True)
class Vehicle:
    # With what its enclosing Product, Offer or ListItem says filled in.
    node: Node
    # In a list, or "similar" to another: not what the page is about.
    listed: bool


@dataclass
class Graph:
    """All of a page's JSON-LD."""

    vehicles: list[Vehicle] = field(default_factory=list)
    lists: list[Node] = field(default_factory=list)
    named: dict[str, Node] = field(default_factory=dict)
    offers: list[Node] = field(default_factory=list)

    def resolve(self, value: Any) -> Any:
        """A node that is only an `@id` stands for the node of that name."""
        name = value.get("@id") if isinstance(value, dict) else None
        return self.named.get(name, {}) | value if isinstance(name, str) else value

    def one(self, value: Any) -> Any:
        return self.resolve(first_of(value) if isinstance(value, list) else value)

    def text(self, value: Any) -> str | None:
        """Text that may be bare, a named thing, or only a link such as '/cars/rolls-royce#brand'."""
        if value is None:
            return None
        value = value if isinstance(value, str) else self.one(value)
        if isinstance(value, dict):
            value = value.get("name") or value.get("@value") or value.get("value") or _name_in_link(value)
        written = values.text(value)
        return values.text(html.unescape(written)) if written and "&" in written else written


def _name_in_link(node: Node) -> str | None:
    link = re.search(r"/([^/#]+)/?#(?:brand|model)$", values.text(node.get("@id")) or "")
    return link[1].title() if link else None


def types(node: Any) -> set[str]:
    named = node.get("@type") if isinstance(node, dict) else None
    return {_type(name) for name in items(named) if isinstance(name, str)} if named else set()


@lru_cache(maxsize=256)
def _type(name: str) -> str:
    return re.split("[/:#]", name[-100:])[-1].lower()


def read_graph(document: Document) -> Graph:
    graph = Graph()
    for tag, end in document.tags_with(r"\+(?:json|JSON)"):
        if _SCRIPT.match(tag):
            closing = _SCRIPT_END.search(document.text, end)
            block = document.text[end : closing.start() if closing else None]
            # Some templates wrap the block in a comment or a CDATA section.
            start = re.search(r"\{|(?<!<!)(?<!CDATA)\[", block)
            _collect(read_json(block, start.start()) if start else None, graph, {}, listed=False, depth=0)
            if not closing:
                break
    # In a flat @graph, the offer may point to its car and not the other way.
    offered = {values.text(at(offer, "itemOffered", "@id")): offer for offer in graph.offers}
    for vehicle in graph.vehicles:
        if (name := values.text(vehicle.node.get("@id"))) and name in offered:
            vehicle.node.setdefault("offers", offered[name])
    # Shop plug-ins put the price in a Product of their own, beside the page's one car.
    if len(graph.vehicles) == len(graph.offers) == 1 and not graph.lists:
        graph.vehicles[0].node.setdefault("offers", graph.offers[0])
    return graph


def _collect(data: Any, graph: Graph, inherited: Node, listed: bool, depth: int) -> None:
    if depth > MAX_JSON_DEPTH:
        raise PageError(TOO_DEEP)
    if isinstance(data, list):
        for entry in data:
            _collect(entry, graph, inherited, listed, depth + 1)
    elif isinstance(data, dict):
        inherited = _note(data, graph, inherited, listed)
        for key, value in data.items():
            if type(value) in (dict, list) and key not in _NOT_ON_OFFER:
                passed = inherited if key in ("offers", "itemOffered", "item") else {}
                _collect(value, graph, passed, listed or key in _ASIDE, depth + 1)


def _note(node: Node, graph: Graph, inherited: Node, listed: bool) -> Node:
    """Files the node, and returns what a car nested in it inherits."""
    kinds = types(node)
    if isinstance(node.get("@id"), str) and len(node) > 1:
        graph.named[node["@id"]] = graph.named.get(node["@id"], {}) | node
    if kinds & {"itemlist", "offercatalog"}:
        graph.lists.append(node)
    if "offer" in kinds or "itemOffered" in node:
        graph.offers.append(node)
        return {"offers": node} | inherited
    if kinds & _VEHICLE_TYPES or ("product" in kinds and any(fact in node for fact in _VEHICLE_FACTS)):
        graph.vehicles.append(Vehicle(inherited | node, listed))
    if kinds & {"product", "listitem", *_VEHICLE_TYPES}:
        return inherited | {key: node[key] for key in ("url", "brand", "sku", "offers") if key in node}
    return {}


def vehicle_url(node: Node, graph: Graph, base: str) -> str | None:
    if url := urls.absolute(values.text(node.get("url"), urls.MAX_URL_LENGTH), base):
        return url
    page = graph.one(node.get("mainEntityOfPage"))
    links = [
        at(graph.one(node.get("offers")), "url"),
        at(page, "url"),
        at(page, "@id") or page,
    ]
    if (values.text(node.get("@id")) or "").startswith(("http", "/")):
        links.append(node["@id"])
    return first_of(urls.absolute(values.text(link, urls.MAX_URL_LENGTH), base) for link in links)


def read_vehicle(node: Node, graph: Graph, listing_id: str, url: str | None) -> Listing:
    offers = [offer for offer in map(graph.resolve, items(node.get("offers"))) if isinstance(offer, dict)]
    price, offer = _asking_price(offers, graph), first_of(offers)
    engine = graph.one(node.get("vehicleEngine"))
    title = graph.text(node.get("name"))
    make, model, trim = _names(node, graph, title)
    dates = [
        node.get(key)
        for key in ("dateVehicleFirstRegistered", "productionDate", "vehicleModelDate", "modelDate")
    ]
    dated = next((date for date in dates if values.year(date)), None)
    mileage, unit = _mileage(graph.one(node.get("mileageFromOdometer")))
    seller = graph.one(at(offer, "seller") or at(offer, "offeredBy"))
    posted = values.text(node.get("datePosted") or node.get("datePublished") or at(offer, "validFrom"))
    town = values.text(at(graph.one(at(offer, "availableAtOrFrom")), "address", "addressLocality"))
    properties = {
        values.text(at(part, "name")): at(part, "value") for part in items(node.get("additionalProperty"))
    }
    heavy_damage = properties.pop("heavy_damage", None)
    sold = re.search("SoldOut|OutOfStock|Discontinued", values.text(at(offer, "availability")) or "")
    return Listing(
        id=listing_id,
        url=url,
        title=title,
        price=price.amount,
        currency=price.currency,
        make=make,
        model=model,
        trim=trim,
        year=values.year(dated) or _leading_year(title),
        month=values.month(dated),
        mileage=mileage,
        unit=unit,
        fuel=_term(graph.text(node.get("fuelType") or at(engine, "fuelType"))),
        gearbox=_term(graph.text(node.get("vehicleTransmission"))),
        body=_term(graph.text(node.get("bodyType"))),
        drive=_term(graph.text(node.get("driveWheelConfiguration"))),
        engine_cc=_engine_cc(graph.one(at(engine, "engineDisplacement") or node.get("engineDisplacement"))),
        power_hp=_power_hp(engine),
        colour=graph.text(node.get("color")),
        condition=_term(values.text(node.get("itemCondition") or at(offer, "itemCondition"))),
        seller="private"
        if "person" in types(seller)
        else "dealer"
        if "autodealer" in types(seller)
        else None,
        location=town and values.text(re.sub(r"\S*\d\S*", "", town)),
        posted=read_date(posted) if posted else None,
        # Other properties are left alone: plates and VINs turn up among them.
        equipment=tuple(name for name, value in properties.items() if name and value is True),
        heavy_damage=heavy_damage if isinstance(heavy_damage, bool) else None,
        panels={
            name: state for name, state in properties.items() if name in PANELS and state in PANEL_STATES
        },
        flags=(*price.flags, *values.flags(node.get("description")), *([Flag.SOLD] if sold else [])),
    )


@lru_cache(maxsize=1_024)
def _term(written: str | None) -> str | None:
    """'https://schema.org/UsedCondition' gives 'Used'. A bare number is a site's private code."""
    if written is None or written.isdecimal():
        return None
    name = re.sub(r"^https?://.*/|^schema:|(?:Condition|Configuration)$", "", written)
    return written if name == written else re.sub("(?<=[a-z])(?=[A-Z])", " ", name) or None


def _leading_year(title: str | None) -> int | None:
    """Only in front of the make, since 2008 is also a Peugeot."""
    found = re.match(r"(?i)(?:used |new )?((?:19|20)\d\d) ", title or "")
    return int(found[1]) if found else None


def _names(node: Node, graph: Graph, title: str | None) -> tuple[str | None, str | None, str | None]:
    make = graph.text(node.get("brand")) or graph.text(node.get("manufacturer"))
    model, trim = graph.text(node.get("model")), graph.text(node.get("vehicleConfiguration"))
    headline = re.sub(r"(?i)^(?:(?:used|new|certified|(?:19|20)\d\d|\(\d\d\)) )+", "", title or "")
    named_make, rest = (None, "") if make and model and trim else split_make(headline)
    make = read_make(make) or make if make else named_make
    if model:
        repeated, bare = _split_model_name(model)
        if bare and repeated == make:
            model = bare
        if named_make and rest.lower().startswith(model.lower() + " "):
            trim = trim or re.sub(r"(?:^| )(?:19|20)\d\d$", "", rest[len(model) + 1 :]) or None
    elif make and named_make == make and rest[:1].isalnum():
        model = split_model(rest)[0]
    return make, model, trim


def _quantity(value: Any) -> tuple[float | None, str]:
    """A QuantitativeValue, or text such as '184.150 KMT', as its number and the words for its unit."""
    if not isinstance(value, dict):
        return number(value), values.text(value) or ""
    words = (values.text(value.get(key)) or "" for key in ("unitCode", "unitText", "value"))
    return number(value.get("value")), " ".join(words)


def _mileage(value: Any) -> tuple[float | None, Unit | None]:
    amount, words = _quantity(value)
    if amount is None:
        return None, None
    return amount, "mi" if _MILES.search(words) else "km" if _KILOMETRES.search(words) else None


def _engine_cc(value: Any) -> float | None:
    amount, _ = _quantity(value)
    # No engine has as few as 20 cc or as many as 20 litres, whatever the unit says.
    return round(amount * 1000) if amount and amount < 20 else amount


def _power_hp(engine: Any) -> float | None:
    """Kilowatts come first: sites label metric horsepower as BHP."""
    stated = [
        _quantity(power) for power in items(at(engine, "enginePower") if isinstance(engine, dict) else engine)
    ]
    for unit, factor in (("KWT?", HP_PER_KW), ("BHP|HP|PS|CV|N12|HJ", 1.0)):
        for amount, words in stated:
            if isinstance(engine, str):
                amount = values.amount_in(words, unit)
            if amount and re.search(rf"(?i)(?<![a-z])(?:{unit})\b", words):
                return round(amount * factor)
    return None


def _asking_price(offers: list[Node], graph: Graph) -> Price:
    only_finance = False
    for offer, terms in _priced(offers, graph):
        if _is_finance(terms) or (terms is not offer and _is_finance(offer, with_specification=False)):
            only_finance = True
        elif amount := number(terms.get("price")):
            code = (values.text(terms.get("priceCurrency") or offer.get("priceCurrency")) or "").upper()
            currency = (
                code
                if re.fullmatch("[A-Z]{3}", code)
                else read_currency(f"{code} {values.text(terms['price'])}")
            )
            specification = graph.one(offer.get("priceSpecification"))
            is_net = at(specification, "valueAddedTaxIncluded") is False and number(
                at(specification, "price")
            ) in (None, amount)
            # American prices never include sales tax.
            return Price(
                amount, currency, (Flag.WITHOUT_VAT,) if is_net and currency not in ("USD", "CAD") else ()
            )
    return Price(flags=(Flag.INSTALMENT,) if only_finance else ())


def _priced(offers: list[Node], graph: Graph) -> Iterator[tuple[Node, Node]]:
    """Each offer with each node of it that states a price now asked."""
    for offer in offers:
        if "price" in offer:
            yield offer, offer
        elif "lowPrice" in offer and offer["lowPrice"] == offer.get("highPrice"):
            yield offer, {"price": offer["lowPrice"]}
        for terms in map(graph.resolve, items(offer.get("priceSpecification"))):
            if isinstance(terms, dict) and not _LIST_PRICE.search(values.text(terms.get("priceType")) or ""):
                yield offer, terms


def _is_finance(terms: Node, with_specification: bool = True) -> bool:
    if any(key in terms for key in ("billingDuration", "billingIncrement", "leaseLength")):
        return True
    if "offerforlease" in types(terms):
        return True
    quantity = terms.get("referenceQuantity")
    if any(at(node, "unitCode") in ("MON", "WEE", "DAY", "ANN") for node in (terms, quantity)):
        return True
    keys = ("businessFunction", "priceType", "priceComponentType", "category", "name", "unitText", "price")
    words = " ".join(
        word for word in (*map(terms.get, keys), at(quantity, "unitText")) if isinstance(word, str)
    )
    if words and (_FINANCE.search(words) or RATE.search(words)):
        return True
    # An offer may repeat, as its own price, the monthly rate of its specification.
    specifications = items(terms.get("priceSpecification")) if with_specification else []
    return any(
        isinstance(part, dict)
        and number(part.get("price")) == number(terms.get("price"))
        and _is_finance(part, False)
        for part in specifications
    )
