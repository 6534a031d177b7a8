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

# A box with more lines is not a card. This is several times the lines of a real one.
MOST_LINES = 250
# Only the largest groups of similar links or boxes are tried, since the adverts are among them.
_FAMILIES = 16
# Similar boxes must score this many times better than the linked cards to be chosen. A card may hold one box
# for phones and one for desktops, which would score double.
_PARTS_OF_A_CARD = 2.5
# One advert may have this many paths: its page, its photos, its video and its contact form.
_PATHS_OF_AN_ADVERT = 4
_LINK_ATTRIBUTES = ("href", "data-href", "data-url", "data-link")
_NUMBER = re.compile(r"\d{5}")
_PICTURE = re.compile(r"\.(?:jpe?g|png|webp|gif|pdf)$", re.I)
_SELLER = re.compile(r"/(?:dealer(?:ship)?|haendler|seller|shop|store|profile|user|pro)s?/(.*)", re.I)
# A paid advert may be shown this many times. A link that is on more cards is not an advert's.
_MOST_SHOWINGS = 3
# A link is near a price if it is within this many lines of one.
_NEAR = 15
_FURNITURE = ("nav", "footer")


@dataclass(frozen=True)
class Card:
    box: Box
    # The range of its lines. It reaches past the box where an advert is spread over several table rows.
    start: int
    end: int
    url: str | None = None


@dataclass(frozen=True)
class _Link:
    url: str
    id: str
    box: Box


def find_cards(outline: Outline, address: str, base: str) -> list[Card]:
    """Return the page's cards, in order.

    Each family of similar links is tried as the adverts' links, and the one whose boxes look most like cars
    wins. Where cards have no links, boxes that look alike are used instead.
    """
    links = _links(outline, address, base)

    def best_scoring(choices: Iterator[list[Card]]) -> list[Card]:
        return max(choices, key=lambda cards: _score(cards, outline), default=[])

    linked = best_scoring(_cards_of(family, outline) for family in _families(links, outline))
    alike = best_scoring(_own_boxes({box: [box] for box in group}, outline) for group in _like_boxes(outline))
    is_unlinked = _score(alike, outline)[0] > _PARTS_OF_A_CARD * _score(linked, outline)[0]
    chosen = alike if is_unlinked else _with_twins(linked, outline)
    return _with_addresses(sorted(chosen, key=lambda card: card.box.number), links, outline)


def cards_of_adverts(outline: Outline, address: str, base: str, ids: Collection[str]) -> list[Card]:
    """The cards that link to adverts which are already known, by their `card_id`."""
    links = [link for link in _links(outline, address, base) if link.id in ids]
    return _with_addresses(_cards_of(links, outline), links, outline)


def address_shape(url: str) -> tuple[object, ...]:
    """Return a key that is the same for a site's advert addresses, and mostly differs for its others."""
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
    """Whether the path is neither a picture nor a seller's own page."""
    seller = _SELLER.search(path)
    is_sellers = seller and "/" not in seller[1].rstrip("/") and not make_in(seller[1].replace("-", " "))
    return not (is_sellers or _PICTURE.search(path))


def _families(links: list[_Link], outline: Outline) -> Iterator[list[_Link]]:
    """Yield groups of similar links, likeliest first. No one way of grouping suits every site."""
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
        """Rank by links near a price first, since a menu may have far more links than the list of cars."""
        ids = {link.id for link in family}
        return len(ids & near_a_price), len(ids)

    yield from sorted(distinct.values(), key=size, reverse=True)[: 4 * _FAMILIES]


def _cards_of(family: list[_Link], outline: Outline) -> list[Card]:
    by_id: dict[object, list[Box]] = defaultdict(list)
    for link in family:
        by_id[link.id].append(link.box)
    return _own_boxes(by_id, outline)


def _own_boxes(marks: dict[object, list[Box]], outline: Outline) -> list[Card]:
    """Return a card for each advert: the largest box around its marks that holds no other advert's.

    `marks` maps each advert to boxes that are known to belong to it, such as its links.
    """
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
    """Whether the box is of a card's size, and shows two or more of price, year, mileage and make."""
    return 0 < _size(box) <= MOST_LINES and len(outline.signs(box.start, box.end)) >= 2


def _score(cards: list[Card], outline: Outline) -> tuple[float, int, int]:
    """Score how much the cards look like a list of cars.

    A card with all four facts scores 25 times as much as one with only a make and a price, so that a long
    list of "Ford from £500" does not win.
    """
    shown = [outline.signs(card.start, card.end) for card in cards if _is_car(card.box, outline)]
    # A make and a year alone are as likely a link to a search.
    cars = (signs for signs in shown if "price" in signs or len(signs) > 2)
    worth = sum((len(signs) - 1.5) ** 2 * (2 if "price" in signs else 0.5) for signs in cars)
    return worth, len(shown), -len(cards)


def _like_boxes(outline: Outline) -> list[list[Box]]:
    """Return the largest groups of boxes that look alike and show a car's facts."""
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
    """Give each card its advert's address, among its links to the seller, to loans and to photos."""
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
