"""Cuts lines into adverts where no box holds each one, as in pasted text.

Each line that names a car is a headline. The hard part is a figure between two headlines, which may belong to
either car. If the list has a price above its first headline and none under its last, prices stand above their
headlines.
"""

import re
from dataclasses import replace
from enum import Enum, auto
from itertools import pairwise
from statistics import median, median_low

from forecourt.listings.titles import starts_with_make
from forecourt.sources.any_site.cards import Card
from forecourt.sources.any_site.figures import figures_in
from forecourt.sources.any_site.names import NO_HEADLINE
from forecourt.sources.any_site.outline import KINDS, Outline
from forecourt.sources.layout import FIGURES
from forecourt.sources.page import PageError

# It takes this many adverts to show a pattern.
FEWEST = 3
# How much further from its headline than usual a figure may stand, in lines.
_SLACK = 2
_SENTENCE = re.compile(r"\b(?:[Tt]his|is|has|with the)\b.{40}")
# Repeated figures decide the side if more than this share of the adverts agree. Years need more, since
# neighbours often share a year by chance.
_REPEATED_SHARE = {"price": 0.5, "mileage": 0.5, "year": 0.8}
_DIGITS = re.compile(r"\d[\d.,' ]*")

_Gap = tuple[int, int]


class _Side(Enum):
    """Where a figure stands, seen from its own car's headline."""

    ABOVE = auto()
    BELOW = auto()
    UNKNOWN = auto()


def headline_cards(outline: Outline) -> list[Card]:
    """Return a one-line card for each headline. Of several with no price between them, one is kept."""
    lines = outline.lines

    def has(sign: str, at: int, length: int = 1) -> bool:
        return outline.count(sign, at, min(at + length, len(lines))) > 0

    named = [at for at in range(len(lines)) if has("make", at) and not NO_HEADLINE.search(lines[at].text)]
    dated = [at for at in named if has("year", at) and not _SENTENCE.search(lines[at].text)]
    # Where most cars' headlines have a year, a make without one is in a seller's name.
    are_dated = 3 * len(dated) >= 2 * len(_grouped(named, outline))
    headlines = dated if are_dated else [at for at in named if starts_with_make(lines[at].text)]

    def merit(at: int) -> tuple[bool, int]:
        return has("year", at), sum(has(sign, at, length=4) for sign in FIGURES)

    chosen = [max(reversed(group), key=merit) for group in _grouped(headlines, outline)]
    return [Card(lines[at].box, at, at + 1) for at in chosen]


def _grouped(headlines: list[int], outline: Outline) -> list[list[int]]:
    groups: list[list[int]] = []
    for at in headlines:
        if groups and not outline.count("price", groups[-1][-1], at):
            groups[-1].append(at)
        else:
            groups.append([at])
    return groups


def spread(cards: list[Card], outline: Outline) -> list[Card]:
    """Extend each card over its advert's lines, or return [] if the lines show no pattern.

    Mileages and years that could belong to either neighbour are blanked in the outline. If prices could, a
    PageError is raised.
    """
    if len(cards) < FEWEST:
        return []
    cards = _without_strays(cards)
    gaps = [(one.end, other.start) for one, other in pairwise(cards)]
    sides = {sign: _side(sign, cards, gaps, outline) for sign in FIGURES}
    if sides["price"] is _Side.UNKNOWN:
        raise PageError(
            "The text does not show whether each price belongs to the car above it or to the one below: "
            "select only the list of cars, from the first to the last."
        )
    below = [sign for sign, side in sides.items() if side is _Side.BELOW]
    for sign in (sign for sign, side in sides.items() if side is _Side.UNKNOWN):
        for at in (at for gap in gaps for at in _lines_with(sign, _after_last(below, gap, outline), outline)):
            outline.lines[at].text = ""
    leads = {sign: _lead(sign, gaps, outline) + _SLACK for sign, side in sides.items() if side is _Side.ABOVE}

    def start_of(gap: _Gap) -> int:
        nearest = (
            _lines_with(sign, (max(gap[0], gap[1] - lead), gap[1]), outline)[-1:]
            for sign, lead in leads.items()
        )
        return min((at for found in nearest for at in found), default=gap[1])

    starts = [start_of(gap) for gap in [(0, cards[0].start), *gaps]]
    tails = [(card.end, end) for card, end in zip(cards, [*starts[1:], len(outline.lines)], strict=True)]
    reach = round(median(end - start for start, end in tails[:-1])) + _SLACK
    prices = median_low(outline.count("price", *tail) for tail in tails[:-1])

    def end_of(tail: _Gap) -> int:
        """End an advert. A long tail with extra prices is cut, since it holds an unrecognised advert."""
        is_one_advert = tail[1] < len(outline.lines) and outline.count("price", *tail) <= prices
        surplus = _lines_with("price", tail, outline)[prices:] if tail[1] - tail[0] > reach else []
        return tail[1] if is_one_advert else min(tail[1], tail[0] + reach, *surplus)

    runs = [
        replace(card, start=start, end=end_of(tail))
        for card, start, tail in zip(cards, starts, tails, strict=True)
    ]
    in_runs = sum(outline.count("price", run.start, run.end) for run in runs)
    # Most prices lie outside, so most headlines were missed and the rest prove no pattern.
    return (
        runs
        if 2 * in_runs >= outline.count("price", runs[0].start, len(outline.lines)) or len(runs) > 2 * FEWEST
        else []
    )


def _without_strays(cards: list[Card]) -> list[Card]:
    """Drop headlines far above or below the list, which are the page's title or part of its footer."""
    lengths = [other.start - one.start for one, other in pairwise(cards)]
    usual = [at for at, length in enumerate(lengths) if length <= 2 * median(lengths)]
    return cards[usual[0] : usual[-1] + 2]


def _lines_with(sign: str, gap: _Gap, outline: Outline) -> list[int]:
    return [
        at for at in range(max(gap[0], 0), min(gap[1], len(outline.lines))) if outline.count(sign, at, at + 1)
    ]


def _after_last(signs: list[str], gap: _Gap, outline: Outline) -> _Gap:
    """The part of a gap that follows those figures. What comes before them is surely the same car's."""
    ends = (at + 1 for sign in signs for at in _lines_with(sign, gap, outline))
    return max(ends, default=gap[0]), gap[1]


def _lead(sign: str, gaps: list[_Gap], outline: Outline) -> int:
    """How far above a headline the nearest such figure usually stands."""
    return round(median(gap[1] - found[-1] for gap in gaps if (found := _lines_with(sign, gap, outline))))


def _side(sign: str, cards: list[Card], gaps: list[_Gap], outline: Outline) -> _Side:
    """Work out whether this kind of figure stands above or below its own car's headline."""
    found = [(gap, lines) for gap in gaps if (lines := _lines_with(sign, gap, outline))]
    if 3 * len(found) < len(gaps):
        return _Side.BELOW
    repeats = [_repeats(sign, lines, following, outline) for (_, lines), (_, following) in pairwise(found)]
    for side in (_Side.ABOVE, _Side.BELOW):
        if repeats.count(side) > _REPEATED_SHARE[sign] * len(repeats):
            return side
    above = _lead(sign, gaps, outline)
    below = round(median(lines[-1] - gap[0] + 1 for gap, lines in found))
    shapes = {_shape(outline.lines[lines[-1]].text) for _, lines in found}

    def stands_at(start: int, end: int) -> bool:
        return any(
            _shape(outline.lines[at].text) in shapes for at in _lines_with(sign, (start, end), outline)
        )

    first, last = cards[0].start, cards[-1].end
    leads_first = stands_at(first - above - _SLACK, min(first - above + _SLACK + 1, first))
    follows_last = stands_at(last, last + below + _SLACK)
    if leads_first != follows_last:
        return _Side.ABOVE if leads_first else _Side.BELOW
    if sign != "price" and above == 1 and below > 2 * _SLACK and not follows_last:
        return _Side.ABOVE
    # Most sites put the headline first, so only a figure that stands right under it needs no more proof.
    return _Side.BELOW if 2 * below <= above + 2 or (sign == "price" and not leads_first) else _Side.UNKNOWN


def _repeats(sign: str, lines: list[int], following: list[int], outline: Outline) -> _Side:
    """Tell the side from a figure that an advert shows twice.

    If the last figure between two headlines repeats one just before it, it is the upper car's. If it repeats
    the first one under the next headline, it is the lower car's.
    """

    def values(at: int) -> set[float]:
        return {figure.value for figure in figures_in(outline.lines[at].text) if figure.kind is KINDS[sign]}

    if any(values(lines[-1]) & values(at) for at in lines[:-1]):
        return _Side.BELOW
    is_next = len(following) > 1 and values(lines[-1]) & values(following[0])
    return _Side.ABOVE if is_next else _Side.UNKNOWN


def _shape(line: str) -> str:
    return _DIGITS.sub("9", line)[:8]
