"""Whether a distance on an advert is its car's mileage, and a year its car's year."""

import re
from dataclasses import replace

from forecourt.listings.dates import month_named
from forecourt.listings.titles import LONGEST_TITLE, make_in, starts_with_make
from forecourt.listings.units import distance_unit, scale_of, units_in
from forecourt.listings.vocabulary import read_word
from forecourt.sources.any_site.cells import Cell
from forecourt.sources.any_site.claims import Claim, Confidence, is_bare, is_named, is_prose, label_of
from forecourt.sources.any_site.figures import SWEDISH_MILE, Kind, is_year, whole_year
from forecourt.sources.any_site.words import field_named, fields_hinted, meanings
from forecourt.sources.files.headers import header_words

_MOST_MILEAGE = 2_000_000
_SHORT_YEAR = re.compile(r"(\d\d) (?=[A-Z])")
_REGISTRATION_ALONE = re.compile(r"(?i)\W*re[gj][ie]str\w*(?: \w{2})?\W*")
# Marks a distance that is approximate ("~50 km") or that dates a repair ("new belt at 90,000 km").
_ABOUT = re.compile(r"~|^ ?[+<>] ?$|\w (?:at|bei|à|przy|vid|ved) $")
_MONTH_NUMBER = re.compile(r"\d\d? ?[/-] ?$")
_MONTH_NAME = re.compile(r"(?<!\w)([^\W\d_]{3,12})\.? (?:de )?$")
# This many words before a year may say what it is the year of.
_NEAR_WORDS = 3


def as_mileage(cell: Cell, claim: Claim) -> Claim | None:
    """Return the claim with its confidence as the car's mileage, or None if it is something else.

    Other distances include an electric range, the way to the seller and a warranty's limit.
    """
    figure = claim.figure
    if not (figure.kind is Kind.DISTANCE or is_bare("mileage", cell, figure)):
        return None
    is_labelled, in_prose = is_named("mileage", cell, figure), is_prose(cell, figure)
    if claim.value > _MOST_MILEAGE or (in_prose and not is_labelled) or _ABOUT.search(figure.before):
        return None
    around = [figure.before, figure.after, cell.suffix] if cell.is_shown else [cell.names]
    if any(meanings("other_distance", words) for words in [*around, cell.label]) and not (
        is_labelled and cell.is_shown
    ):
        return None
    # "1.0 MI" is an engine, and "2.5 miles" the way to the seller.
    has_decimals = figure.scale == 1 and re.search(rf"\d[.,]\d ?{re.escape(figure.sign)}", cell.text)
    is_small = figure.is_horsepower or (claim.value < 100 and has_decimals)
    if not is_labelled and (is_small or field_named(cell.label) == "power_hp"):
        return None
    if not figure.sign:
        label = label_of(cell, figure)
        scale = scale_of(units_in(header_words(label))) if figure.scale == 1 else 1
        claim = replace(claim, figure=replace(figure, value=figure.value * scale, sign=_unit_in(label)))
    if in_prose:
        return replace(claim, confidence=Confidence.DOUBTED)
    if is_labelled or "mileage" in fields_hinted(cell.names):
        return replace(claim, confidence=Confidence.LABELLED)
    is_aside = (
        figure.after.startswith(")")
        or meanings("other_distance", cell.names)
        or meanings("part", cell.names)[:1] == ("remarks",)
    )
    return (
        replace(claim, confidence=Confidence.DOUBTED)
        if is_aside or cell.heading or not cell.is_shown
        else claim
    )


def _unit_in(label: str) -> str:
    words = header_words(label)
    if SWEDISH_MILE in words.split() or "swedish_mile" in units_in(words):
        return SWEDISH_MILE
    return distance_unit(units_in(words)) or ""


def as_year(cell: Cell, claim: Claim) -> Claim | None:
    """Return the claim with its confidence as the car's year, or None if it is something else.

    Other years include the date of the advert and that of an inspection.
    """
    figure, doubted = claim.figure, replace(claim, confidence=Confidence.DOUBTED)
    if figure.kind is Kind.BARE and not figure.before and (short := _SHORT_YEAR.match(cell.text)):
        # "04 Mustang" and "15 Ford", but not "18 Wheeler".
        is_dated = (cell.heading and short[1][0] in "09") or starts_with_make(cell.text[short.end() :])
        return replace(doubted, figure=replace(figure, value=whole_year(short[1]))) if is_dated else None
    if figure.kind not in (Kind.YEAR, Kind.DATE) or not is_year(claim.value) or "©" in cell.text:
        return None
    if (named := _MONTH_NAME.search(figure.before)) and (month := month_named(named[1])) and not cell.heading:
        # The label of 'Mai 2014' stands before the month.
        figure = replace(figure, before=figure.before[: named.start()])
        claim = replace(
            claim, figure=replace(figure, month=month if is_named("year", cell, figure) else None)
        )
    elif figure.month:
        figure = replace(figure, before=_MONTH_NUMBER.sub("", figure.before))
    near = " ".join(label_of(cell, figure).split()[-_NEAR_WORDS:])
    if meanings("other_year", near) or (not cell.is_shown and "seller" in meanings("part", cell.names)):
        return None
    if is_named("year", cell, figure):
        # What the seller has written counts for less than what the site shows of every car.
        if cell.is_shown and not cell.heading and is_prose(cell, figure):
            return doubted
        # "Registration: 11.2027" may say when that runs out, unless a word for "first" goes with it.
        is_vague = cell.is_shown and _REGISTRATION_ALONE.fullmatch(label_of(cell, figure))
        return claim if is_vague else replace(claim, confidence=Confidence.LABELLED)
    is_title = cell.heading or (len(cell.text) <= LONGEST_TITLE and make_in(cell.text))
    if figure.kind is Kind.DATE or (is_prose(cell, figure) and not is_title):
        return None
    if not cell.is_shown:
        return doubted if is_title or cell.text == f"{claim.value:.0f}" else None
    if "year" in fields_hinted(cell.names):
        return replace(claim, confidence=Confidence.LABELLED)
    # Further on, a headline may name the year of a facelift or of a new engine.
    if is_title:
        before = cell.text.partition(f"{claim.value:.0f}")[0]
        return claim if len(before.split()) <= 1 and not make_in(before) else doubted
    confidence = (
        Confidence.PLAIN if len(f"{figure.before} {figure.after}".split()) <= 2 else Confidence.DOUBTED
    )
    words = "" if read_word("condition", figure.before) else "".join(filter(str.isalpha, figure.before))
    return replace(claim, confidence=confidence, doubt=words)
