"""Reads the cars in a page's JSON-LD: the one that the page is about, or those that it lists.

"Linked" here and in `any_site` means "from JSON-LD", which stands for linked data.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import reduce

from forecourt.listings.record import Listing, filled
from forecourt.sources.advert_ids import (
    NOWHERE,
    address_id,
    described_id,
    has_vin,
    impersonal,
    numbered_id,
    short_hash,
    whole_address_id,
)
from forecourt.sources.document import Document
from forecourt.sources.json_ld import Graph, Node, Vehicle, read_graph, types
from forecourt.sources.json_ld_vehicle import read_vehicle, vehicle_url
from forecourt.sources.values import at, count, items, text


@dataclass(frozen=True)
class LinkedCars:
    advert: Listing | None = None
    # The listed cars. One that the list only links to has just an id, an address and perhaps a price.
    rows: tuple[Listing, ...] = ()
    # The number of items that its list claims, or 0.
    claimed: int = 0
    is_empty: bool = False


def read_linked_cars(document: Document) -> LinkedCars:
    graph = read_graph(document)
    cars = _cars(graph, document)
    if advert := _subject(cars, document):
        return LinkedCars(advert)
    claimed = max((count(node.get("numberOfItems")) or 0 for node in graph.lists), default=0)
    says_empty = graph.lists and not any(node.get("itemListElement") for node in graph.lists)
    if says_empty and not cars and any(_is_empty(node) for node in graph.lists):
        return LinkedCars(claimed=claimed, is_empty=True)
    return LinkedCars(rows=tuple(_with_linked([car for car, _ in cars], graph, document)), claimed=claimed)


def _is_empty(item_list: Node) -> bool:
    return item_list.get("itemListElement") == [] or count(item_list.get("numberOfItems")) == 0


def _cars(graph: Graph, document: Document) -> list[tuple[Listing, bool]]:
    """Return each car once, with whether it appears only in lists.

    A page may describe one car in several blocks, which are merged.
    """
    read = []
    for vehicle in graph.vehicles:
        url = vehicle_url(vehicle.node, graph, document.base or NOWHERE)
        stock = _stock_number(vehicle, graph)
        car = read_vehicle(vehicle.node, graph, _own_id(url, stock) or "", url)
        # Some sites mark up the page's own title as a Car.
        if car.price or car.year or car.mileage or car.flags or (url and vehicle.listed):
            read.append((car, stock, vehicle))
    shared_urls = _shared([(car.url, stock, car) for car, stock, _ in read])
    shared_numbers = _shared([(stock, None, car) for car, stock, _ in read])
    found: dict[str, tuple[Listing, bool]] = {}
    for car, stock, vehicle in read:
        url = None if car.url in shared_urls else car.url
        if not car.id or url != car.url or stock in shared_numbers:
            vin = text(vehicle.node.get("vehicleIdentificationNumber"))
            name = _own_id(url, None if stock in shared_numbers else stock)
            car = replace(car, id=name or (short_hash(vin) if vin else described_id(car)), url=url)
        if url and url.startswith(NOWHERE):
            car = replace(car, url=None)
        earlier, listed = found.get(url or car.id, (None, True))
        found[url or car.id] = (filled(earlier, car) if earlier else car, listed and vehicle.listed)
    # What looked like the advert's number can be a postcode or a branch, which would make many cars one.
    shared_ids = _shared([(car.id, None, car) for car, _ in found.values()])
    return [
        (replace(car, id=whole_address_id(car.url)) if car.url and car.id in shared_ids else car, listed)
        for car, listed in found.values()
    ]


def _own_id(url: str | None, stock: str | None) -> str | None:
    """Return the number in the address, else the stock number, else an id made of the address."""
    return (numbered_id(url) or stock or address_id(url)) if url else stock


def _shared(named: list[tuple[str | None, str | None, Listing]]) -> set[str]:
    """Return the names that different cars share, and that therefore identify none of them.

    Each entry holds a name (an address, an id or a stock number), the car's stock number, and the car.
    """
    names = [name for name, _, _ in named if name]
    if len(set(names)) == len(names):
        return set()
    cars, numbers = defaultdict(list), defaultdict(set)
    for name, stock, car in named:
        cars[name].append(car)
        numbers[name].update([stock] if stock else [])
    repeated = (name for name in cars if len(cars[name]) > 1)
    return {name for name in repeated if name and (len(numbers[name]) > 1 or not _are_one_car(cars[name]))}


def _are_one_car(cars: list[Listing]) -> bool:
    """Whether the descriptions agree: at most one mileage in each unit, and one price in each currency."""
    stated: list[tuple[str | None, float]] = [
        (car.unit, car.mileage) for car in cars if car.mileage is not None
    ]
    stated += [(car.currency or "", car.price) for car in cars if car.price]
    return len(set(stated)) == len(dict(stated))


def _stock_number(vehicle: Vehicle, graph: Graph) -> str | None:
    node = vehicle.node
    given = [node.get("sku"), node.get("productID"), node.get("identifier"), at(node, "offers", "sku")]
    if not any(given):
        return None
    vin = text(node.get("vehicleIdentificationNumber"))
    names = (text(at(value, "value") or value) for value in map(graph.one, filter(None, given)))
    return next((impersonal(name) for name in names if name and name != vin and not has_vin(name)), None)


def _subject(cars: list[tuple[Listing, bool]], document: Document) -> Listing | None:
    """The car that an advert page is about, as opposed to the similar cars shown with it."""
    standing = [car for car, listed in cars if not listed]
    if not standing:
        return None
    own = {address_id(url) for url in (document.address, document.canonical) if url}
    here = [car for car in standing if car.url and address_id(car.url) in own]
    unplaced = [car for car in standing if not car.url]
    parts = here + unplaced if _are_one_car(here + unplaced) and len(unplaced) <= 1 else here
    if not parts:
        return standing[0] if len(standing) == 1 and not own else None
    car = reduce(filled, parts)
    if here or not document.address:
        return car
    has_own_id = car.id != described_id(parts[0])
    name = numbered_id(document.address) or (car.id if has_own_id else address_id(document.address))
    return replace(car, id=name, url=document.address)


def _with_linked(cars: list[Listing], graph: Graph, document: Document) -> list[Listing]:
    """Adds a bare row for each advert that the page only links to, with a price if the link has one."""
    longer = [node for node in graph.lists if len(items(node.get("itemListElement"))) > len(cars)]
    if cars and not longer:
        return cars
    listed = max((_list_rows(node, graph, document) for node in longer), key=len, default=[])
    bare = {row.id: row for row in listed}
    described = {address_id(car.url) for car in cars if car.url}
    # A list that holds none of the page's cars is about something else.
    if cars and not described & set(bare):
        return cars
    return cars + [row for name, row in bare.items() if name not in described]


def _list_rows(item_list: Node, graph: Graph, document: Document) -> list[Listing]:
    rows = []
    for entry in items(item_list.get("itemListElement")):
        item = graph.resolve(at(entry, "item") or entry)
        node = {"url": at(entry, "url")} | item if isinstance(item, dict) else {"url": item}
        url = vehicle_url(node, graph, document.base)
        if url and "sitenavigationelement" not in types(node):
            offered = read_vehicle(node, graph, "", url)
            rows.append(Listing(address_id(url), url, price=offered.price, currency=offered.currency))
    return rows
