"""Parses words: answers, equipment, places and remarks. `normalise` unifies them afterwards."""

import re
from collections.abc import Iterable
from functools import cache

from forecourt.listings.arrays import objects
from forecourt.listings.contacts import mask_contacts
from forecourt.listings.dates import read_date
from forecourt.listings.flags import flags_in, read_flags, tidy_flags
from forecourt.listings.names import plain_words
from forecourt.listings.plausibility import FLAG_REASONS
from forecourt.listings.record import EXTRA, PANELS, SEPARATOR, Flag
from forecourt.listings.units import distance_unit, units_in
from forecourt.listings.vocabulary import read_answer, read_word, words_for
from forecourt.sources.files.cells import Parser, Sample
from forecourt.sources.files.headers import file_words, header_words, read_header
from forecourt.sources.files.options import ImportOptions
from forecourt.sources.privacy import advert_address

# Longer items are an advert's prose.
_LONGEST_EQUIPMENT = 80
# A status column ('For sale', 'Sold') has at most this many different values, of at most this length.
_MOST_STATES, _LONGEST_STATE = 12, 30
# From this share of its cells, a column's doubtful words are reported, with this many examples.
_MANY_DOUBTFUL, _EXAMPLES = 0.1, 3
_POSTCODE = re.compile(r"\b(?:[A-Z]{1,2}-)?\d\d-?\d{2,4}\b|\b[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}\b")


def category_parser(sample: Sample, options: ImportOptions) -> Parser:
    """Make a parser for a column of words, such as fuels.

    A bare number is dropped as a stray value or a private code, unless the column is in a known site's codes.
    """
    field = sample.field
    has_junk = sample.share(lambda text: text.isdigit() and not read_word(field, text)) > 0.01
    is_nafta_petrol = field == "fuel" and _nafta_is_petrol(sample.counts, options)

    def read(text: str) -> dict[str, object]:
        if _is_junk(field, text, has_junk):
            return {}
        return {field: re.sub("(?i)nafta", "petrol", text) if is_nafta_petrol else text}

    return Parser(read, "'nafta' is petrol" if is_nafta_petrol else "", note_on_words(field, sample))


def says_only(field: str, text: str) -> bool:
    """Whether the text names a value of the field and nothing else.

    '6-speed manual' and 'Diesel engine' do. 'Electric windows' and 'Auto Centre' do not.
    """
    if not read_word(field, text):
        return False
    rest = words_for(field).without(text).split()
    return all(
        read_header(word).field in (field, "engine")
        or file_words("beside_words").find(word)
        or read_word(field, word)
        for word in rest
        if word.isalpha() and len(word) > 2
    )


def note_on_words(field: str, sample: Sample) -> str:
    """A sentence on a column that has many cells which are unknown or only partly known."""

    def is_doubtful(text: str) -> bool:
        if not re.search(r"[^\W\d_]{2}", text) or words_for("other").find(text):
            return False
        # Makers give their paints long names, of which one word is all that is needed.
        is_enough = field == "colour" or sample.field != field
        return not (read_word(field, text) if is_enough else says_only(field, text))

    if (share := sample.share(is_doubtful)) < _MANY_DOUBTFUL:
        return ""
    doubtful = [text for text, _ in sample.commonest() if is_doubtful(text)][:_EXAMPLES]
    examples = (
        f"{text[:_LONGEST_STATE]!r} (read as {read_word(field, text) or 'no known word'})"
        for text in doubtful
    )
    return (
        f"In '{sample.header.name}', {share:.0%} of the cells name the {field} in words that are unknown "
        f"or only partly known, such as {', '.join(examples)}."
    )


def _nafta_is_petrol(fuels: Iterable[str], options: ImportOptions) -> bool:
    """Whether 'nafta' means petrol in this column.

    It is diesel in Czech, but petrol on the River Plate, where cars are often priced in dollars.
    """
    words = {plain_words(fuel) for fuel in fuels if not fuel.isdigit()}
    if "nafta" not in words:
        return False
    others = {read_word("fuel", word) for word in words if "nafta" not in word}
    is_only_petrol = options.currency == "USD" and "diesel" in others and "petrol" not in others
    return options.currency in ("ARS", "UYU", "PYG") or is_only_petrol


def _is_junk(field: str, text: str, has_junk: bool) -> bool:
    return not re.search(r"[^\W\d_]", text) and (has_junk or not read_word(field, text))


def yes_no_parser(sample: Sample, options: ImportOptions) -> Parser:
    return Parser(lambda text: {sample.field: read_answer(text)})


def flag_answer_parser(sample: Sample, options: ImportOptions) -> Parser:
    """Make a parser for a column that is named after a flag, such as 'sold'."""

    def read(text: str) -> dict[str, object]:
        answer = read_answer(text)
        if answer is None:
            answer = text.lower() in ("x", sample.field) or bool(read_date(text))
        return {"flags": Flag(sample.field).value if answer else None}

    return Parser(read, "'yes', 'x' or a date raises the flag")


def remarks_parser(sample: Sample, options: ImportOptions) -> Parser:
    texts = objects(list(sample.counts))
    raised = dict(zip(texts, flags_in(texts), strict=True))
    tells_offer, tells_removal = is_state(sample), _is_named_a_state(sample)

    def read(text: str) -> dict[str, object]:
        flags = [raised[text]]
        if tells_offer and _is_not_for_sale(text):
            flags.append(Flag.INSTALMENT)
        if tells_removal and _says_removed(text):
            flags.append(Flag.TAKEN_DOWN)
        return {"flags": tidy_flags(SEPARATOR.join(flags))}

    return Parser(read, "read for flags such as 'sold', and not stored")


def condition_parser(sample: Sample, options: ImportOptions) -> Parser:
    """Make a parser for the car's condition, which also flags adverts that the column calls removed.

    Some languages have one word for a car's condition and an advert's status, so one column holds both.
    """
    removed = sum(rows for text, rows in sample.counts.items() if _says_removed(text))
    return Parser(
        lambda text: {"flags": Flag.TAKEN_DOWN.value} if _says_removed(text) else {"condition": text},
        f"{removed:,} adverts are removed" if removed else "",
    )


def _is_named_a_state(sample: Sample) -> bool:
    return "name" in file_words("advert_state").find_all(header_words(sample.header.name))


def _says_removed(text: str) -> bool:
    return len(text) <= _LONGEST_STATE and "removed" in file_words("advert_state").find_all(text)


def papers_parser(sample: Sample) -> Parser:
    """Make a parser that flags 'salvage' and 'parts only' in any column with few different values."""
    # A warranty may cover parts only.
    if len(sample.counts) > 2 * _MOST_STATES or re.search("(?i)warrant|garant", sample.header.name):
        return Parser(lambda text: {})
    return Parser(lambda text: {"flags": file_words("papers").find(text)})


def is_state(sample: Sample) -> bool:
    """Whether a column, of whatever name, has a few short values that say if and how each car is on offer."""
    states = sample.counts
    if len(states) > _MOST_STATES or any(len(state) > _LONGEST_STATE for state in states):
        return False
    # "Lease" and "rental" also tell of a car's past, and of how it can be paid for.
    is_offer = any(map(_is_not_for_sale, states)) and any(map(_is_for_sale, states))
    is_sold = any(Flag.SOLD in read_flags(state) for state in states)
    return is_offer or is_sold or (_is_named_a_state(sample) and any(map(_says_removed, states)))


def _is_not_for_sale(text: str) -> bool:
    return "not_for_sale" in file_words("cells").find_all(text)


def _is_for_sale(text: str) -> bool:
    return "for_sale" in file_words("cells").find_all(text)


def exclusion_parser(sample: Sample, options: ImportOptions) -> Parser:
    flags = {reason: flag.value for flag, reason in FLAG_REASONS.items()}
    return Parser(lambda text: {"flags": flags.get(text)}, "read for flags, and judged afresh")


def unit_parser(sample: Sample, options: ImportOptions) -> Parser:
    return Parser(lambda text: {"unit": distance_unit(units_in(text))})


def equipment_parser(sample: Sample, options: ImportOptions) -> Parser:
    marks = (mark for mark in (SEPARATOR, ";") if any(mark in text for text in sample.counts))
    separator, read_item = next(marks, ","), cache(_equipment_item)

    def read(text: str) -> dict[str, object]:
        return {"equipment": SEPARATOR.join(filter(None, map(read_item, text.split(separator)))) or None}

    return Parser(read)


def _equipment_item(item: str) -> str | None:
    item = item.strip(" \t\r\n[]'\"")
    is_furniture = item.isdigit() or "not_equipment" in file_words("cells").find_all(item)
    return None if is_furniture or len(item) > _LONGEST_EQUIPMENT or mask_contacts(item) != item else item


def address_parser(sample: Sample, options: ImportOptions) -> Parser:
    return Parser(lambda text: {"url": advert_address(text)})


def location_parser(sample: Sample, options: ImportOptions) -> Parser:
    return Parser(lambda text: {"location": _town(text)})


def _town(text: str) -> str | None:
    """Keep only the town of a place that has a number in it, since that may be a street address."""
    if not re.search(r"\d", text):
        return text
    parts = (_POSTCODE.sub("", part).replace("()", "").strip(" -") for part in reversed(text.split(",")))
    return next((part for part in parts if part and not re.search(r"\d", part)), None)


def paintwork_parser(sample: Sample, options: ImportOptions) -> Parser:
    """Make a parser that counts the repaired panels in a Turkish summary.

    Examples are 'Tamamı orjinal' (all original) and '1 değişen, 2 boyalı' (1 changed, 2 painted).
    """

    def read(text: str) -> dict[str, object]:
        counts = {
            read_word("panel", words): count
            for count, words in re.findall(r"\b(\d+) (\D+)", plain_words(text))
        }
        if plain_words(text).startswith("tamami"):
            counts = {read_word("panel", text): str(len(PANELS))}
        if not set(counts) - {None}:
            return {}
        return {
            f"{EXTRA}{state}_panels": counts.get(state, "0")
            for state in ("changed", "painted", "local_paint")
        }

    return Parser(read, "counts of changed, painted and locally painted panels")
