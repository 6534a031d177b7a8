"""A figure that may be an advert's price, mileage or year, and how far its label and place say so."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from forecourt.listings.currencies import currencies_in, per_euro
from forecourt.sources.any_site.cells import Cell
from forecourt.sources.any_site.figures import Figure, Kind, figures_in
from forecourt.sources.any_site.words import field_named, fields_hinted

# With more words than this beside it, or in a longer line, a figure is part of a sentence.
_WORDS_OF_A_LABEL = 7
_LONGEST_FACTS = 120
_MARKS = {Kind.MONEY: "amount", Kind.YEAR: "year", Kind.DATE: "date", Kind.BARE: "number"}


class Confidence(IntEnum):
    """How sure we are that a figure is the field it is claimed for. RULED_OUT is the only false value."""

    # Known to be something else, such as a rate or a struck-out price.
    RULED_OUT = 0
    DOUBTED = 1
    # Nothing speaks for it or against it.
    PLAIN = 2
    LABELLED = 3
    # The user has said that its column is this field.
    CHOSEN = 4


@dataclass(frozen=True, slots=True)
class Claim:
    """One figure as a candidate for an advert's price, mileage or year."""

    column: str
    figure: Figure
    is_shown: bool
    confidence: Confidence = Confidence.PLAIN
    # What else it may be. For an amount, "rate" or an entry of the vocabulary's `amount` table. For a year,
    # the words before it that are not understood.
    doubt: str = ""

    @property
    def value(self) -> float:
        return self.figure.value

    @property
    def currencies(self) -> tuple[str, ...]:
        return currencies_in(self.figure.sign)

    @property
    def in_euros(self) -> float:
        """The rough value in euros, by the most valuable currency that its sign can mean."""
        return self.value / min(filter(None, map(per_euro, self.currencies)), default=1)

    @property
    def has_words(self) -> bool:
        return has_words(self.figure.before + self.figure.after)

    def is_same(self, other: "Claim") -> bool:
        """Whether two claims give the same value, within the rounding of '45k' or '10.03 Lakh'."""
        scale = max(self.figure.scale, other.figure.scale)
        return abs(self.value - other.value) < (scale if scale <= 1e3 else scale / 10)


# One advert's claims, by field: price, mileage and year.
Claims = dict[str, list[Claim]]


def agree(claims: list[Claim]) -> bool:
    """Whether there are any claims, and they all give the same value."""
    return bool(claims) and all(map(claims[0].is_same, claims))


def columns_in(cell: Cell) -> Iterator[tuple[str, Figure]]:
    """Each figure with the name of its column, which is the same on every advert of the list."""
    seen: Counter[str] = Counter()
    for figure in figures_in(cell.text):
        seen[mark := _MARKS.get(figure.kind, figure.sign)] += 1
        yield f"{cell.place} ({mark}{f' {seen[mark]}' if seen[mark] > 1 else ''})", figure


def has_words(text: str) -> bool:
    return any(map(str.isalpha, text))


def label_of(cell: Cell, figure: Figure) -> str:
    """The words before it in its line, or else the line's label or key."""
    return figure.before if has_words(figure.before) else cell.label


def is_alone(cell: Cell, figure: Figure) -> bool:
    return len(figures_in(cell.text)) == 1 and len(f"{figure.before} {figure.after}".split()) <= 1


def is_prose(cell: Cell, figure: Figure) -> bool:
    words = max(len(figure.before.split()), len(figure.after.split()))
    return len(cell.text) > _LONGEST_FACTS or (words > _WORDS_OF_A_LABEL and not cell.heading)


def is_named(field: str, cell: Cell, figure: Figure) -> bool:
    """Whether the figure's label or key names this field."""
    is_in_key = not cell.is_shown and field in fields_hinted(cell.label)
    return is_in_key or field_named(label_of(cell, figure)) == field


def is_bare(field: str, cell: Cell, figure: Figure) -> bool:
    """Whether it is a number without a sign, which only its label, key or class shows to be that field."""
    is_number = figure.kind is Kind.BARE or (figure.kind is Kind.YEAR and not cell.is_shown)
    if not is_number or len(figures_in(cell.text)) > 1 or figure.after.strip(" *.-"):
        return False
    is_in_class = cell.is_shown and fields_hinted(cell.names) == {field} and is_alone(cell, figure)
    return is_in_class or is_named(field, cell, figure)
