"""Tells a search's own results from the other cars on its page."""

import re
from bisect import bisect_left
from collections import Counter
from statistics import median_low

from forecourt.sources.any_site.cards import Card
from forecourt.sources.any_site.outline import HEADINGS, Box, Line, Outline, shared_box
from forecourt.sources.any_site.words import meanings
from forecourt.sources.totals import says_none

_LONGEST_NOTICE = 160
# "Recommended" is also an order to sort by, and "Similar cars" a button.
_CONTROLS = ("a", "button", "label", "option", "li", "nav", "aside", "footer")
_NAMING = ("class", "role", "data-testid")
_CONTROL_NAME = re.compile(r"sort|order|select|dropdown|filter|button|combobox|listbox", re.I)
_WORDS_OF_A_HEADING = 4
_CAROUSEL = re.compile(r"carousel|slider|swiper|slick|sidebar|widget", re.I)
# A heading for suggestions counts within `_REACH` lines above a car, and "no results" within `_OFFER_LINES`.
_REACH, _OFFER_LINES = 12, 3


def own_results(cards: list[Card], outline: Outline, total: int | None) -> list[Card]:
    """Return the cards that are the search's results.

    Left out are cars under a heading such as "similar cars" or "recently viewed", and carousels or side lists
    that look different from the main list.
    """
    if not cards:
        return []
    starts = [card.start for card in cards]
    suggested: set[int] = set()
    for at, line in _lines_between(cards, outline):
        first = bisect_left(starts, at)
        if first < len(cards) and starts[first] - at <= _REACH and _heads_suggestions(line):
            section = shared_box(line.box, cards[first].box)
            under = range(first, _end_of_section(first, bisect_left(starts, section.end), cards))
            # The longest list is the result, unless the page clearly says otherwise.
            if (
                2 * len(under) <= len(cards)
                or _is_clear(line)
                or total == first
                or says_empty(cards, outline)
            ):
                suggested.update(under)
    own = [card for at, card in enumerate(cards) if at not in suggested]
    # A site may count the cars from further away among its results, or call all of its results recommended.
    is_counted = (total or 0) >= len(cards) and len(suggested) > len(own)
    if is_counted and (not own or _are_alike(own[-1].box, cards[max(suggested)].box)):
        own = cards
    unnamed = [card for card in own if not _is_named_suggested(card.box)]
    # A list that is sorted by "recommended" may carry that class.
    own = unnamed if unnamed or says_empty(cards, outline) or len(own) <= _REACH else own
    return _main_list(own, outline) if own else []


def says_empty(cards: list[Card], outline: Outline) -> bool:
    """Whether the page says, where it can be seen and above any car, that the search found nothing."""
    lines = outline.lines[: cards[0].start] if cards else outline.lines
    return any(_is_empty_notice(line) for line in lines if len(line.text) <= _LONGEST_NOTICE)


def main_heading_says_empty(first: Card, outline: Outline) -> bool:
    """Whether an `h1` above the first card says that the search found nothing.

    Many pages hold an unseen "no results" for later use, so other lines do not count against real cards.
    """
    above = outline.lines[: first.start]
    return any(
        _is_empty_notice(line) for line in above if any(box.tag == "h1" for box in line.box.lineage()[:3])
    )


def follows_empty(first: Card, outline: Outline) -> bool:
    """Whether the card stands just under "no results" and one more line, such as "Try these instead"."""
    return any(
        map(_is_empty_notice, outline.lines[max(first.start - _OFFER_LINES, 0) : max(first.start - 1, 0)])
    )


def _is_empty_notice(line: Line) -> bool:
    if not (says_none(line.text) or "empty" in meanings("notice", line.text)):
        return False
    around = line.box.lineage()[:-1]
    return not any(
        box.is_hidden or box.tag in _CONTROLS or "unseen" in meanings("part", box.classes) for box in around
    )


def _lines_between(cards: list[Card], outline: Outline) -> list[tuple[int, Line]]:
    ends = [0, *(card.end for card in cards)]
    places = (
        at
        for end, card in zip(ends, cards, strict=False)
        for at in range(max(end, card.start - _REACH), card.start)
    )
    return [(at, outline.lines[at]) for at in places if len(outline.lines[at].text) <= _LONGEST_NOTICE]


def _is_heading(line: Line) -> bool:
    return any(box.tag in HEADINGS for box in line.box.lineage()[:3])


def _is_clear(notice: Line) -> bool:
    """Whether a notice clearly heads suggestions, as 'Similar cars' does.

    'We will tell you when similar cars come in.' does not, and nor does a control's label.
    """
    if _is_heading(notice):
        return True
    names = (box.attributes.get(name) or "" for box in notice.box.lineage()[:3] for name in _NAMING)
    is_sentence = len(notice.text.split()) > _WORDS_OF_A_HEADING and notice.text.endswith((".", "!"))
    return not is_sentence and not _CONTROL_NAME.search(" ".join(names))


def _heads_suggestions(line: Line) -> bool:
    if "suggested" not in meanings("notice", line.text):
        return False
    near = line.box.lineage()[:3]
    if any(box.is_hidden for box in near):
        return False
    is_sentence = len(line.text.split()) > 1 and not re.search(
        r"(?i)sort|order|alert|mail|notif|:.|\d ?%|recommended by", line.text
    )
    return (_is_heading(line) and "%" not in line.text) or (
        is_sentence and not any(box.tag in _CONTROLS for box in near)
    )


def _end_of_section(first: int, last: int, cards: list[Card]) -> int:
    """Return the index of the first card after a strip of suggestions, where the results go on."""
    if first + 1 >= last:
        return last
    strip = shared_box(cards[first].box, cards[first + 1].box)
    outside = (at for at in range(first, last) if not strip.holds(cards[at].box))
    return next((at for at in outside if not _are_alike(cards[at].box, cards[first].box)), last)


def _is_named_suggested(card: Box) -> bool:
    names = (
        box.attributes.get(name) or ""
        for box in card.lineage()[1:-1]
        for name in ("class", "id", "data-testid")
    )
    return any("suggested" in meanings("part", name) for name in names)


def _are_alike(one: Box, other: Box) -> bool:
    classes, others = set(one.classes.split()), set(other.classes.split())
    return (
        one.tag == other.tag
        and (classes == others or bool(classes & others))
        and abs(one.depth - other.depth) <= 2
    )


def _main_list(cards: list[Card], outline: Outline) -> list[Card]:
    """Keep the cards of the look that shows the most facts, and others that clearly belong with them."""
    shown: Counter[tuple[str, str, int]] = Counter()
    for card in cards:
        # A menu of makes may be far longer than the list of cars, but its entries say only one thing.
        shown[card.box.look] += len(outline.signs(card.start, card.end)) - 1
    [(look, _)] = shown.most_common(1)
    main = [card.box for card in cards if card.box.look == look]
    usual, around = main[0], shared_box(main[0], main[-1])
    signs = median_low(len(outline.signs(box.start, box.end)) for box in main)

    def belongs(card: Box) -> bool:
        if card.look[:2] == look[:2] or card.parent is usual.parent:
            return True
        fork = shared_box(card, usual)
        if any(
            box.tag == "aside" or _CAROUSEL.search(box.classes)
            for box in card.lineage()[1:]
            if box.depth > fork.depth
        ):
            return False
        says_as_much = len(outline.signs(card.start, card.end)) >= signs
        return says_as_much and ((around.parent or around).holds(card) or _are_alike(card, usual))

    return [card for card in cards if belongs(card.box)]
