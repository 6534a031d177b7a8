"""Finds the vehicles in a page's JSON-LD, however they are nested."""

import html
import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from forecourt.listings.titles import read_title, starts_with_make
from forecourt.sources import values
from forecourt.sources.document import MAX_JSON_DEPTH, TOO_DEEP, Document, read_json
from forecourt.sources.page import PageError
from forecourt.sources.values import at, first_of

Node = dict[str, Any]

_SCRIPT = re.compile(r"<script\s[^>]*ld\+json", re.I)
_SCRIPT_END = re.compile("</script", re.I)
_VEHICLE_TYPES = {"car", "vehicle", "motorizedvehicle", "automobile"}
_ENCLOSING_TYPES = {"product", "listitem", *_VEHICLE_TYPES}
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
_NESTED = (dict, list)
# A car under one of these keys is listed or suggested, and is not what the page is about.
_LISTING_KEYS = {"itemListElement", "isSimilarTo", "isRelatedTo"}


@dataclass(frozen=True)
class Vehicle:
    # The vehicle's node, with gaps filled from the Product, Offer or ListItem around it.
    node: Node
    # Whether it is in a list or marked as similar to another car, and so is not what the page is about.
    listed: bool


@dataclass
class Graph:
    """All of a page's JSON-LD."""

    vehicles: list[Vehicle] = field(default_factory=list)
    lists: list[Node] = field(default_factory=list)
    named: dict[str, Node] = field(default_factory=dict)
    offers: list[Node] = field(default_factory=list)

    def resolve(self, value: Any) -> Any:
        """Replace a reference such as {"@id": "#car"} with the node that it names."""
        name = value.get("@id") if isinstance(value, dict) else None
        if not isinstance(name, str) or name not in self.named:
            return value
        return self.named[name] if len(value) == 1 else self.named[name] | value

    def one(self, value: Any) -> Any:
        return self.resolve(first_of(value) if isinstance(value, list) else value)

    def text(self, value: Any) -> str | None:
        """Return the text of a string, of a node with a name, or of a link like '/cars/ford#brand'."""
        if value is None:
            return None
        if not isinstance(value, str) and isinstance(value := self.one(value), dict):
            value = value.get("name") or value.get("@value") or value.get("value") or _name_in_link(value)
        written = values.text(value)
        return values.text(html.unescape(written)) if written and "&" in written else written


def _name_in_link(node: Node) -> str | None:
    link = re.search(r"/([^/#]+)/?#(?:brand|model)$", values.text(node.get("@id")) or "")
    return link[1].title() if link else None


def types(node: Any) -> frozenset[str]:
    named = node.get("@type") if isinstance(node, dict) else None
    if isinstance(named, list):
        return frozenset(kind for name in named if isinstance(name, str) for kind in _type(name))
    return _type(named) if isinstance(named, str) else frozenset()


@lru_cache(maxsize=256)
def _type(name: str) -> frozenset[str]:
    return frozenset([re.split("[/:#]", name[-100:])[-1].lower()])


def read_graph(document: Document) -> Graph:
    """Collect the vehicles, lists and offers from all of a page's JSON-LD blocks, at any depth."""
    graph = Graph()
    block_end = 0
    for tag, end in document.tags_with(r"\+(?:json|JSON)"):
        if end > block_end and _SCRIPT.match(tag):
            closing = _SCRIPT_END.search(document.text, end)
            block_end = closing.start() if closing else len(document.text)
            block = document.text[end:block_end]
            # Some templates wrap the block in a comment or a CDATA section.
            start = re.search(r"\{|(?<!<!)(?<!CDATA)\[", block)
            _collect(read_json(block, start.start()) if start else None, graph, {}, listed=False, depth=0)
    # In a flat @graph, the offer may point to its car and not the other way.
    offered = {
        values.text(at(offer["itemOffered"], "@id")): offer
        for offer in graph.offers
        if "itemOffered" in offer
    }
    for vehicle in graph.vehicles if offered else ():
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
            if isinstance(value, _NESTED) and key not in _NOT_ON_OFFER:
                passed = inherited if key in ("offers", "itemOffered", "item") else {}
                _collect(value, graph, passed, listed or key in _LISTING_KEYS, depth + 1)


def _note(node: Node, graph: Graph, inherited: Node, listed: bool) -> Node:
    """Add the node to the graph, and return the properties that a car nested in it inherits."""
    kinds = types(node)
    if isinstance(node.get("@id"), str) and len(node) > 1:
        graph.named.setdefault(node["@id"], {}).update(node)
    if "itemlist" in kinds or "offercatalog" in kinds:
        graph.lists.append(node)
    if "offer" in kinds or "itemOffered" in node:
        graph.offers.append(node)
        return inherited | {"offers": node}
    if kinds & _VEHICLE_TYPES or ("product" in kinds and _is_a_car(node)):
        graph.vehicles.append(Vehicle(inherited | node, listed))
    if kinds & _ENCLOSING_TYPES:
        return inherited | {key: node[key] for key in ("url", "brand", "sku", "offers") if key in node}
    return {}


def _is_a_car(product: Node) -> bool:
    """Whether a Product has a vehicle's facts, or one offer and a name such as '2019 Ford Focus'."""
    if any(fact in product for fact in _VEHICLE_FACTS):
        return True
    name, offers = values.text(product.get("name")) or "", values.items(product.get("offers"))
    is_one_offer = len(offers) == 1 and at(offers[0], "price") and not at(offers[0], "itemOffered")
    return bool(is_one_offer and starts_with_make(name) and read_title(name).years)
