"""The links on a result page of an unknown site: to the next page, and to the adverts."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from html import unescape

from selectolax.lexbor import LexborNode

from forecourt.listings.names import plain_words
from forecourt.listings.record import Listing
from forecourt.listings.vocabulary import split_make
from forecourt.sources import urls
from forecourt.sources.advert_ids import address_id
from forecourt.sources.document import Document
from forecourt.sources.values import count, node_text, text, year

_NEXT_WORD = re.compile(
    r"\b(?:next|weiter|nachsten?|suivante?|siguiente|successiva|avanti|volgende|nastepna|dalej|kovetkezo|sonraki"
    r"|seuraava|nasta|proxima|seguinte|sledeca|dalsi|naprej|sljedeca"
    r"|neste|naeste|urmatoarea|далее|следующая|вперед|наступна|(?:load|show) more)\b"
)
_REL_NEXT = r"""rel=["']?(?:\w+ )?[Nn]ext\b"""
_HREF = re.compile(r"""<(?:a|link)\b[^>]*?\shref=(?:"([^"]+)"|'([^']+)'|([^\s"'>]+))""", re.I)
_ARROWS = ("›", ">", "→", "❯", "»")
_ADVERT_PATH = re.compile(
    r"/(?:ads?|adverts?|autos?|cars?|fahrzeuge?|listings?|stock|vehicles?)/[^/]*\d", re.I
)
_POSITION = re.compile(
    rf"{urls.PAGE_PARAMETER.pattern}|p|pn|stran|strana|side|sida|start|offset|skip|from", re.I
)
_PAGER_NAME = re.compile(r"pagina|pager|paging|\bpages\b", re.I)
_PAGE_NUMBERS = re.compile(r"[^\d]{0,20}1(?:\D{1,5}\d{1,4})+[^\d]{0,20}")
_MORE_WORDS = re.compile(
    r"\b(?:(?:load|show|view) more (?:cars|results|vehicles)|load more|next page|mehr laden|nachste seite"
    r"|charger plus|cargar mas|meer laden)\b"
)
_TOKEN = re.compile(r"[^\W\d_]+|[0-9]{1,9}")
_INDEX = re.compile(r"(?:/index)?\.(?:html?|php|aspx?)\b")
# A later page's address may add this many tokens: a number, and the words of a name such as `page_no`.
_MOST_PAGING_TOKENS = 3
_PAGER_DEPTH = 4
# How far above its link a result card is looked for.
_CARD_DEPTH = 6
# Only this many of the largest groups of similar links are tried, since the adverts are among them.
_FAMILIES = 8

Anchor = tuple[str, LexborNode]


def _anchors(document: Document) -> list[Anchor]:
    """Each link to another page of the same host."""
    base = document.address
    host = urls.host_of(base)
    nodes = document.tree.css("a[href], [data-href]")
    written = [node.attributes.get("data-href") or node.attributes.get("href") for node in nodes]
    resolved = {link: urls.absolute(link, document.base) for link in set(written)}
    near = {link: url for link, url in resolved.items() if url and url != base and urls.host_of(url) == host}
    return [(near[link], node) for link, node in zip(written, nodes, strict=True) if link in near]


def next_page(document: Document) -> str | None:
    """Return the address of the next result page, or None.

    `rel="next"` comes first. Failing that, it is a pager's link that says "next", has the next number or
    offset in its query or path, or shows an arrow. Filters that the link drops are put back.
    """
    base = document.address
    here = urls.page_number(base)
    hrefs = (_HREF.match(tag) for tag, _ in document.tags_with(_REL_NEXT))
    written = (_unescaped(href[1] or href[2] or href[3]) for href in hrefs if href)
    marked = [url for link in written if (url := urls.absolute(link, document.base)) and url != base]
    # Some pagers mark every numbered link as "next".
    first = next((url for url in marked if urls.page_number(url) == here + 1), marked[0] if marked else None)
    if first and (urls.search_path(first) == urls.search_path(base) or not urls.filter_parameters(base)):
        return _with_filters(first, base)
    near = _anchors(document)
    pager = [(url, node) for url, node in near if urls.search_path(url) == urls.search_path(base)]
    # A link that sorts the list may carry an arrow's class too.
    named = [
        url
        for url, node in pager
        if _says_next(node) and (_position(url) != _position(base) or not _position(url))
    ]
    # A pager may count from 0 or by an offset, so what it shows comes before what its addresses say.
    shown = _next_by_label(pager, base)
    numbered = [url for url, _ in pager if urls.page_number(url) == here + 1]
    arrowed = [url for arrow in _ARROWS for url, node in pager if node_text(node) == arrow]
    found = next(iter(named + shown + numbered + arrowed), None) or first or _next_by_number(near, base)
    return _with_filters(found, base) if found else None


def _unescaped(link: str) -> str:
    """Unescape only entities that end in a semicolon, so that "&region=1" does not turn into "®ion=1"."""
    return re.sub(r"&#?\w+;", lambda entity: unescape(entity[0]), link)


def _next_by_label(pager: list[Anchor], base: str) -> list[str]:
    """Of the links labelled with a page's number, those ahead of this page, nearest first."""
    ahead = []
    for url, node in pager:
        label = node_text(node) or ""
        added = set(urls.filter_parameters(url)) - set(urls.filter_parameters(base))
        only_pages = all(_POSITION.fullmatch(name) for name, _ in added)
        is_numbered = only_pages and label.isdecimal() and 1 < int(label) <= _position(url) + 1
        if is_numbered and _position(url) > _position(base):
            ahead.append(url)
    return sorted(ahead, key=_position)


def _next_by_number(links: list[Anchor], base: str) -> str | None:
    """Find the next page in a pager with unusual addresses, such as /cars-2.html or ?o=40.

    It is the nearest pager link whose address differs from this page's only by a higher number.
    """
    ahead = []
    for url, node in links:
        label = node_text(node) or ""
        is_pager = (label.isdecimal() and label != "1") or label in _ARROWS or _says_next(node)
        if is_pager and _is_in_pager(node) and (number := _number_ahead(url, base)):
            ahead.append((number, url))
    return min(ahead)[1] if ahead else None


def _number_ahead(url: str, base: str) -> int | None:
    """The one number in which the address differs from the base, if it is higher or the base has none."""
    here, there = (Counter(_TOKEN.findall(_INDEX.sub("", address))) for address in (base, url))
    lost, gained = (sorted((one - other).elements()) for one, other in ((here, there), (there, here)))
    numbers = [int(token) for token in gained if token.isdecimal()]
    if len(numbers) != 1 or len(gained) > _MOST_PAGING_TOKENS or len(lost) > 1:
        return None
    return numbers[0] if not lost or (lost[0].isdecimal() and int(lost[0]) < numbers[0]) else None


def _is_in_pager(link: LexborNode) -> bool:
    """Whether the link is in an element that is named like a pager, or that holds only page numbers."""
    around = _ancestry(link)[:_PAGER_DEPTH]
    names = " ".join(
        node.attributes.get(name) or "" for node in around for name in ("class", "id", "aria-label")
    )
    return bool(_PAGER_NAME.search(names)) or any(_PAGE_NUMBERS.fullmatch(node_text(n) or "") for n in around)


def shows_pager(document: Document) -> bool:
    """Whether the page has a sign of further pages, such as a button that a script serves."""
    named = document.tree.css_first("[class*=pagina], [class*=pager], [class*=paging], [id*=pagina]")
    buttons = document.tree.css("button, a[href^='#'], a[href^=javascript], a:not([href])")
    return bool(named and re.search(r"\b2\b", node_text(named) or "")) or any(
        _MORE_WORDS.search(plain_words(node_text(button) or "")) for button in buttons
    )


def _position(url: str) -> int:
    """Return the page number or offset in an address, or 0 if it has none."""
    given = (count(value) for name, value in urls.parameters(url) if _POSITION.fullmatch(name))
    return next(given, urls.page_number(url) if urls.page_number(url) > 1 else 0) or 0


def _says_next(link: LexborNode) -> bool:
    labels = [link.attributes.get(name) for name in ("aria-label", "title", "class")]
    labels += [node_text(link), link.parent.attributes.get("class") if link.parent else None]
    return bool(_NEXT_WORD.search(plain_words(text(" ".join(filter(None, labels))) or "")))


def _with_filters(url: str, base: str) -> str:
    """Put the search's filters back on a link such as '?page=2', which would otherwise drop them."""
    paging = [(name, value) for name, value in urls.parameters(url) if urls.PAGE_PARAMETER.fullmatch(name)]
    is_here = urls.host_of(url) == urls.host_of(base)
    if paging and is_here and urls.same_search(url, base) and not urls.same_search(base, url):
        return urls.with_parameter(base, *paging[0])
    return url


def _cards(links: list[Anchor], ids: Collection[str]) -> dict[str, LexborNode]:
    """For each advert's address id, the largest element that links to it and to no other of them."""
    ours = [(name, node) for url, node in links if (name := address_id(url)) in ids]
    lines = [(name, _ancestry(node)) for name, node in ours]
    owners = defaultdict(set)
    for name, line in lines:
        for node in line:
            owners[node.mem_id].add(name)
    found: dict[str, LexborNode] = {}
    for name, line in lines:
        own = [node for node in line if len(owners[node.mem_id]) == 1]
        if own:
            found.setdefault(name, own[-1])
    return found


def _ancestry(node: LexborNode) -> list[LexborNode]:
    line = [node]
    while len(line) < _CARD_DEPTH and line[-1].tag not in ("article", "tr"):
        parent = line[-1].parent
        if parent is None or parent.tag in ("body", "main", "html"):
            break
        line.append(parent)
    return line


def bare_rows(document: Document) -> list[Listing]:
    """Return a row with only an id and an address for each link that seems to lead to a car.

    This serves a page that describes no cars. It takes the largest family of similar links of which most look
    like cars.
    """
    furniture = {node.mem_id for node in document.tree.css("nav a, footer a, body > header a")}
    here = urls.search_path(document.address)
    families = defaultdict(list)
    for url, node in _anchors(document):
        path = urls.search_path(url)
        names = {name for name, _ in urls.filter_parameters(url)}
        if node.mem_id not in furniture and path != here:
            folders = path.strip("/").split("/")
            families[folders[0] if len(folders) > 1 else "", len(folders), *sorted(names)].append((url, node))
    distinct = [({address_id(url): url for url, _ in family}, family) for family in families.values()]
    for addresses, family in sorted(distinct, key=lambda entry: -len(entry[0]))[:_FAMILIES]:
        likely = [
            name for name, card in _cards(family, addresses).items() if _shows_car(addresses[name], card)
        ]
        # Once most of a family show cars, the rest are taken too: a car may lack a year.
        if 2 * len(likely) > len(addresses):
            return [Listing(name, url) for name, url in addresses.items()]
    return []


def _shows_car(url: str, card: LexborNode) -> bool:
    """Whether a link looks like an advert's, by its path or by two clues such as a year and a price."""
    words = node_text(card) or ""
    signs = (
        year(words),
        split_make(re.sub(r"^\W*(?:19|20)\d\d", "", words).strip())[0],
        re.search(r"\d[.,' ]?\d{3} ?(?:km|mi|€|zł|Ft|TL|kr)|[€£$] ?\d", words),
        re.search(r"\d", url.partition(urls.host_of(url))[2]),
    )
    return sum(map(bool, signs)) >= 2 or bool(_ADVERT_PATH.search(urls.path_of(url)))
