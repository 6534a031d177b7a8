"""Finds the repeated card in which a page's markup shows each advert."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from statistics import median, multimode

from forecourt.listings.titles import make_in
from forecourt.sources import urls
from forecourt.sources.advert_ids import card_id, numbered_id, whole_address_id
from forecourt.sources.any_site import limits
from forecourt.sources.any_site.outline import HEADINGS, Box, Outline

# Several times the lines of a real card.
MOST_LINES = 250
# The adverts are among the most numerous kinds of link, or of box.
_FAMILIES = 16
# Like boxes may be a card's halves, for phones and for desks, so they must be worth over twice the links.
_PARTS_OF_A_CARD = 2.5
# Its page, its photos, its video, its contact form.
_PATHS_OF_AN_ADVERT = 4
_LINK_ATTRIBUTES = ("href", "data-href", "data-url", "data-link")
_NUMBER = re.compile(r"\d{5}")
_PICTURE = re.compile(r"\.(?:jpe?g|png|webp|gif|pdf)$", re.I)
_SELLER = re.compile(r"/(?:dealer(?:ship)?|haendler|seller|shop|store|profile|user|pro)s?/(.*)", re.I)
# A paid advert may be shown twice or three times. A link on more cards is none of theirs.
_MOST_SHOWINGS = 3
# In lines, from a link to its price.
_NEAR = 15
_FURNITURE = ("nav", "footer")


@dataclass(frozen=True)
class Card:
    box: Box
    # Its lines. They reach past the box where an advert is spread over several table rows.
    start: int
    end: int
    url: str | None = None


@dataclass(frozen=True)
class _Link:
    url: str
    id: str
    box: Box


def find_cards(outline: Outline, address: str, base: str) -> list[Card]:
    """In the page's order. Links tell one advert from the next; failing those, boxes that are alike do."""
    links = _links(outline, address, base)

    def worthiest(choices: Iterator[list[Card]]) -> list[Card]:
        return max(choices, key=lambda cards: _worth(cards, outline), default=[])

    linked = worthiest(_cards_of(family, outline) for family in _families(links, outline))
    alike = worthiest(_own_boxes({box: [box] for box in group}, outline) for group in _like_boxes(outline))
    is_unlinked = _worth(alike, outline)[0] > _PARTS_OF_A_CARD * _worth(linked, outline)[0]
    chosen = alike if is_unlinked else _with_twins(linked, outline)
    return _with_addresses(sorted(chosen, key=lambda card: card.box.number), links, outline)


def cards_of_adverts(outline: Outline, address: str, base: str, ids: Collection[str]) -> list[Card]:
    """The cards that link to adverts which are already known, by their `card_id`."""
    links = [link for link in _links(outline, address, base) if link.id in ids]
    return _with_addresses(_cards_of(links, outline), links, outline)


def address_shape(url: str) -> tuple[object, ...]:
    """The same for the adverts of one site, and mostly not for its other pages."""
    folders = urls.path_of(url).strip("/").split("/")
    return numbered_id(url) is not None, len(folders), bool(re.search(r"\d", folders[-1]))


def _links(outline: Outline, address: str, base: str) -> list[_Link]:
    written_links = {
        box.attributes[name]
        for box in outline.boxes
        if box.attributes
        for name in _LINK_ATTRIBUTES
        if name in box.attributes
    }
    limits.refuse_past(limits.LINKS, len(written_links), "links")
    here = {card_id(address)} if address else set()
    read: dict[str, tuple[str, str] | None] = {}
    links = []
    furniture_ends = -1
    for box in outline.boxes:
        if box.tag in _FURNITURE:
            furniture_ends = max(furniture_ends, box.last_number)
        written = next(filter(None, map(box.attributes.get, _LINK_ATTRIBUTES)), None)
        if written is None or box.number <= furniture_ends:
            continue
        if written not in read:
            url = urls.absolute(written, base)
            is_page = url and not written.startswith("#") and _may_be_advert(urls.path_of(url))
            read[written] = (url, card_id(url)) if url and is_page else None
        if (found := read[written]) and found[1] not in here:
            links.append(_Link(*found, box))
    # A number in many paths is a postcode or a branch, and not an advert's.
    paths = Counter(name for name, _ in {(link.id, urls.path_of(link.url)) for link in links})
    return [
        replace(link, id=whole_address_id(link.url)) if paths[link.id] > _PATHS_OF_AN_ADVERT else link
        for link in links
    ]


def _may_be_advert(path: str) -> bool:
    """Not a picture, or a seller's own page."""
    seller = _SELLER.search(path)
    is_sellers = seller and "/" not in seller[1].rstrip("/") and not make_in(seller[1].replace("-", " "))
    return not (is_sellers or _PICTURE.search(path))


def _families(links: list[_Link], outline: Outline) -> Iterator[list[_Link]]:
    """Links grouped in several ways, since no one way suits every site."""
    families: dict[tuple[object, ...], list[_Link]] = defaultdict(list)
    shapes = {url: address_shape(url) for url in {link.url for link in links}}
    for link in links:
        shape, folder = shapes[link.url], urls.path_of(link.url).strip("/").partition("/")[0]
        parent = link.box.parent or link.box
        families["shape", *shape].append(link)
        families["folder", folder, *shape].append(link)
        families["folder", folder, shape[0]].append(link)
        families["look", link.box.classes, parent.tag, parent.classes].append(link)
        if shape[0]:
            families["numbered",].append(link)
    distinct = {tuple(link.box.number for link in family): family for family in families.values()}
    last = len(outline.lines)
    near_a_price = {
        link.id
        for link in links
        if outline.count("price", max(link.box.start - _NEAR, 0), min(link.box.end + _NEAR, last))
    }

    def size(family: list[_Link]) -> tuple[int, int]:
        """A menu may have far more links than the list of cars, but no prices beside them."""
        ids = {link.id for link in family}
        return len(ids & near_a_price), len(ids)

    yield from sorted(distinct.values(), key=size, reverse=True)[: 4 * _FAMILIES]


def _cards_of(family: list[_Link], outline: Outline) -> list[Card]:
    by_id: dict[object, list[Box]] = defaultdict(list)
    for link in family:
        by_id[link.id].append(link.box)
    return _own_boxes(by_id, outline)


def _own_boxes(marks: dict[object, list[Box]], outline: Outline) -> list[Card]:
    """Around the marks of each advert, the largest boxes that hold no other advert's."""
    owners: dict[Box, object] = {}
    shared = object()
    for advert, boxes in marks.items():
        for mark in boxes:
            box: Box | None = mark
            while box and (owner := owners.get(box)) is not shared and owner != advert:
                owners[box] = advert if owner is None else shared
                box = box.parent

    def grown(box: Box, most: float) -> Box:
        while (
            (parent := box.parent)
            and parent.parent
            and owners[parent] is not shared
            and _size(parent) <= most
        ):
            # With no neighbour to stop it, a card would grow into the page around it.
            if len(marks) == 1 and (
                box.tag in ("article", "tr") or len(outline.signs(box.start, box.end)) > 3
            ):
                break
            box = parent
        return box

    own = [box for boxes in marks.values() for box in boxes if owners[box] is not shared]
    sizes = [_size(box) for box in {grown(box, MOST_LINES) for box in own} if _is_car(box, outline)]
    usual = 2 * median(sizes) + 10 if sizes else MOST_LINES
    return [Card(box, box.start, box.end) for box in dict.fromkeys(grown(box, usual) for box in own)]


def _size(box: Box) -> int:
    return box.end - box.start


def _is_car(box: Box, outline: Outline) -> bool:
    return 0 < _size(box) <= MOST_LINES and len(outline.signs(box.start, box.end)) >= 2


def _worth(cards: list[Card], outline: Outline) -> tuple[float, int, int]:
    """Whole cars count for most, so that a long list of "Ford from £500" does not win."""
    shown = [outline.signs(card.start, card.end) for card in cards if _is_car(card.box, outline)]
    # A make and a year alone are as likely a link to a search.
    cars = (signs for signs in shown if "price" in signs or len(signs) > 2)
    worth = sum((len(signs) - 1.5) ** 2 * (2 if "price" in signs else 0.5) for signs in cars)
    return worth, len(shown), -len(cards)


def _like_boxes(outline: Outline) -> list[list[Box]]:
    groups: dict[tuple[object, ...], list[Box]] = defaultdict(list)
    for box in outline.boxes:
        signs = outline.signs(box.start, box.end) if 0 < _size(box) <= MOST_LINES else set()
        if len(signs) >= 3 or {"price", "make"} <= signs:
            groups[box.look].append(box)
    return sorted((group for group in groups.values() if len(group) > 1), key=len, reverse=True)[:_FAMILIES]


def _with_twins(cards: list[Card], outline: Outline) -> list[Card]:
    """Adds the boxes beside the cards that look the same, but link in another way or not at all."""
    cars = [card.box for card in cards if _is_car(card.box, outline)]
    looks = {(box.parent, box.tag, box.classes) for box in cars}
    taken = {box for card in cards for box in card.box.lineage()}
    twins = (box for box in outline.boxes if (box.parent, box.tag, box.classes) in looks and box not in taken)
    return cards + [
        Card(box, box.start, box.end)
        for box in twins
        if _is_car(box, outline) and outline.count("make", box.start, box.end)
    ]


def _with_addresses(cards: list[Card], links: list[_Link], outline: Outline) -> list[Card]:
    """A card also links to its seller, to a loan and to its photos."""
    by_box = {link.box: link for link in links}
    own = [[by_box[box] for box in outline.within(card.box) if box in by_box] for card in cards]
    showings = Counter(name for found in own for name in {link.id for link in found})
    usual_domains = multimode(_domain(link.url) for found in own for link in found)[:1]

    def best(found: list[_Link]) -> str | None:
        found = [link for link in found if showings[link.id] <= _MOST_SHOWINGS]
        weights: Counter[str] = Counter()
        for place, link in enumerate(found):
            is_headline = any(
                box.tag in HEADINGS for box in [*link.box.lineage()[:3], *outline.within(link.box)]
            )
            weights[link.id] += (
                1 + (place == 0) + 2 * is_headline + len(outline.signs(link.box.start, link.box.end))
            )

        def merit(link: _Link) -> tuple[int, bool, bool]:
            fits = (
                bool(_NUMBER.search(link.url))
                + (_domain(link.url) in usual_domains)
                - bool(_SELLER.search(link.url))
            )
            has_name = "make" in outline.signs(link.box.start, link.box.end)
            return weights[link.id] + 3 * fits - showings[link.id], has_name, "?" not in link.url

        return max(found, key=merit).url if found else None

    return [replace(card, url=best(found)) for card, found in zip(cards, own, strict=True)]


def _domain(url: str) -> str:
    return ".".join(urls.site_of(url).split(".")[-2:])
