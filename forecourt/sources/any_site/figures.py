"""The figures in a line of text, each told by the sign or unit beside it: money, a distance, a year."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from forecourt.listings.currencies import currencies_in
from forecourt.listings.numbers import read_amounts
from forecourt.listings.plausibility import OLDEST_YEAR
from forecourt.listings.titles import is_model_number, make_in
from forecourt.listings.units import distance_unit, units_in
from forecourt.listings.vocabulary import is_rate
from forecourt.system import clock

SWEDISH_MILE = "mil"
# No line of facts is longer. The rest of a longer one is prose.
LONGEST_LINE = 300

_NUMBER = re.compile(r"\d{1,3}(?:[ '’´]\d{3})+(?!\d)(?:[.,]\d\d?(?!\d))?|\d+(?:[.,]\d+)*")
_TOKEN = r"[A-Za-z]{1,2}\$|[^\W\d_]+|[^\w\s]"
# "12.500,-" and "99 000:-" are prices, in the currency that follows if one does.
_NO_CENTS = re.compile(r"[,.:][-–—]+")
_FIRST_TOKEN = re.compile(rf" ?({_TOKEN})\.?")
_LAST_TOKEN = re.compile(r"((?<![^\W\d_])[A-Za-z]{1,2}\$|[^\W\d_]+|[^\w\s.:])[.:]? ?$")
_YEAR = re.compile(r"(?:19|20)\d\d")
_WITH_MONTH = re.compile(r"(?P<month>\d\d?)\.(?P<year>\d{4})|(?P<year2>\d{4})\.(?P<month2>\d\d?)")
_MONTH_AHEAD = re.compile(r"(?<!\d)(\d\d?) ?[/-] ?$")
_WHOLE_DATE = re.compile(
    r"(?<![\d.])(?:\d\d?[./-] ?\d\d?[./-] ?(?P<last>\d{4})|(?P<first>\d{4})[./-] ?\d\d?[./-] ?\d\d?(?!\d)"
    r"|^\d\d?(?:\.|th|st|nd|rd)? (?:de )?[^\W\d_]{3,10}\.?,? (?:de )?(?P<named>\d{4})"
    r"|[^\W\d_]{3,9}\.? \d\d?(?:th|st|nd|rd)?, (?P<american>\d{4}))"
)
_SEPARATOR = re.compile(r"[|•·,;()]| [-–] |\b(?:or|oder|ou|eller)\b")
_LABEL_DASH = re.compile(r" [-–] ")
_LABELLED_ITEM = re.compile(r"(?:^|, )[^\d,]{3,30} [-–] [^,]{1,30}(?=,|$)")
_PER = re.compile(r" ?(?:/|per\b|pro\b|par\b|al? \b|im\b|p[./ ]?c?[mw]\b|mtl\b|в мес)", re.I)
_RANGE = re.compile(r" ?(?:[-–—~]|to|bis) ?")
_PER_HUNDRED = re.compile(r"(?:/|\b(?:per|pro|na|на|aux|cada)) ?$")
_PER_SOMETHING = re.compile(r"\.? ?/ ?(?:[^\W\d_]{1,4}\b|year|jahr|month)", re.I)


class Kind(Enum):
    MONEY = auto()
    DISTANCE = auto()
    YEAR = auto()
    # A day's date, of which the value is the year.
    DATE = auto()
    BARE = auto()


@dataclass(frozen=True, slots=True)
class Figure:
    kind: Kind
    value: float
    # The currency's sign or the distance's unit, as written.
    sign: str = ""
    # The words before and after it in the line that belong to it.
    before: str = ""
    after: str = ""
    month: int | None = None
    # The multiplier of a suffix such as "k" or "tkm". It also says how coarsely the value is rounded.
    scale: float = 1

    @property
    def is_horsepower(self) -> bool:
        """Whether a small number of "KM" is horsepower, as it is written in Poland and Slovenia."""
        return self.sign == "KM" and self.value < 1_000


@dataclass(slots=True)
class _Number:
    written: str
    # The text back to the number before and on to the next, less the signs and units that were taken.
    before: str
    after: str
    is_last: bool


def is_year(value: float) -> bool:
    return value == int(value) and OLDEST_YEAR <= value <= clock.today().year + 1


def whole_year(two_digits: str) -> int:
    return int(two_digits) + (2000 if is_year(2000 + int(two_digits)) else 1900)


def is_sign(text: str) -> bool:
    """Whether the text is only a currency or a unit, which markup often sets apart from its number."""
    found = figures_in(f"1000 {text}") if len(text) <= 12 and not any(map(str.isdigit, text)) else ()
    return bool(found) and found[0].kind is not Kind.BARE and not found[0].after.strip(" .*")


@lru_cache(maxsize=65_536)
def figures_in(line: str) -> tuple[Figure, ...]:
    """Return the figures in a line: '2019 · 68,000 km' gives a year and a distance.

    Numbers with another unit, such as mm or %, are left out, and so are the ends of a range.
    """
    line = line[:LONGEST_LINE]
    found: list[Figure] = []
    if dated := _WHOLE_DATE.search(line):
        found.append(Figure(Kind.DATE, float(dated[dated.lastgroup or 0]), before=line[: dated.start()]))
        line = f"{line[: dated.start()]} | {line[dated.end() :]}"
    numbers, gaps = _NUMBER.findall(line), _NUMBER.split(line)
    before, starts_range, is_list = gaps[0], False, len(_LABELLED_ITEM.findall(line)) > 1
    for place, written in enumerate(numbers):
        number = _Number(written, before, gaps[place + 1], place + 1 == len(numbers))
        figure = _money_or_distance(number) or _year(number, numbers, place) or _bare(number)
        own, before = (number.after, "") if number.is_last else _divide(number.after)
        # A small number may be part of the next one's label, as in "Lowest price in 30 days: 900 €".
        if (figure is None or figure.kind is Kind.BARE) and len(written) <= 2 and not own:
            before = number.before + written + before
        ends_range, starts_range = starts_range, _starts_range(number, figure, numbers[place + 1 : place + 2])
        if figure and not (starts_range or ends_range):
            # A dash may also stand between a label and its value: 'Mileage - 95,000 km'.
            words = _SEPARATOR.split(_LABEL_DASH.sub(" ", number.before) if is_list else number.before)[-1]
            found.append(
                Figure(figure.kind, figure.value, figure.sign, words, own, figure.month, figure.scale)
            )
    return tuple(found)


def _starts_range(number: _Number, figure: Figure | None, following: list[str]) -> bool:
    link = _RANGE.match(number.after)
    if not (figure and link and following) or number.after[link.end() :].strip(" $£€"):
        return False
    end = next(read_amounts(following[0]), None)
    if figure.kind is Kind.YEAR:
        return bool(end and _YEAR.fullmatch(following[0]))
    return bool(end and figure.value >= 1_000 and figure.value < end.value <= 2 * figure.value)


def _divide(between: str) -> tuple[str, str]:
    """Split the words between two numbers into those that follow the first and those that lead the second."""
    if cut := _SEPARATOR.search(between):
        return between[: cut.start()] + ")" * between.startswith(")"), between[cut.start() :]
    if _PER.match(between) and is_rate(between):
        return between, between[-2:]
    return "", between


def _money_or_distance(number: _Number) -> Figure | None:
    """Read the number as money or a distance, and remove its sign from `number.before` or `.after`."""
    amount = next(read_amounts(number.written + number.after), None)
    if amount is None:
        return None
    lead = _LAST_TOKEN.search(number.before[-12:])
    no_cents = _NO_CENTS.match(number.after)
    rest = number.after[no_cents.end() :] if no_cents else number.after
    unit, rest = _unit(rest, amount.scale)
    is_distance = distance_unit(units_in(unit)) is not None or (
        unit.lower() == SWEDISH_MILE and amount.scale == 1
    )
    if lead and not (is_distance and amount.scale == 1) and _is_currency(lead[1], number):
        number.before = number.before[: len(number.before) - len(lead[0])]
        number.after = rest if currencies_in(unit) or amount.scale > 1 or not unit else number.after
        return Figure(Kind.MONEY, amount.value, lead[1].replace(" ", ""), scale=amount.scale)
    if is_distance:
        if _PER_SOMETHING.match(rest) or (amount.value == 100 and _PER_HUNDRED.search(number.before)):
            return None
        number.after = rest
        return Figure(Kind.DISTANCE, amount.value, unit, scale=amount.scale)
    leads_next = not number.is_last and (not rest or (not rest.strip() and _YEAR.fullmatch(number.written)))
    if (_is_currency(unit, number) and not leads_next) or (no_cents and amount.value >= 100):
        number.after = rest
        return Figure(Kind.MONEY, amount.value, unit if currencies_in(unit) else "", scale=amount.scale)
    return None


def _unit(after: str, scale: float) -> tuple[str, str]:
    """The word or sign that follows a number, past any multiplier, and the text after it."""
    token = _FIRST_TOKEN.match(after)
    if token is None:
        return "", after
    word, rest = token[1], after[token.end() :]
    if scale == 1 or distance_unit(units_in(word)) or currencies_in(word):
        return word, rest
    # In '万km' and 'kmi' the unit is joined to the multiplier.
    if distance_unit(units_in(word[1:])) or currencies_in(word[1:]):
        return word[1:], rest
    return _unit(rest, 1)


def _is_currency(sign: str, number: _Number) -> bool:
    """Whether the sign is a currency here. 'RS 6' and '2008 TL' are cars, and 'Euro 6' is a standard."""
    if not sign or not currencies_in(sign):
        return False
    if not (sign.isascii() and sign.isalpha()):
        return True
    leads_to_next = number.after.strip().lower() == "euro" and not number.is_last
    if sign.lower() == "euro" and (len(number.written) == 1 or leads_to_next):
        return False
    is_alone = number.is_last and f"{number.before}{number.after}".strip(" .") == sign
    is_small = len(number.written) < 3 and number.written.isdecimal()
    return is_alone or not (_YEAR.fullmatch(number.written) or (is_small and sign.isupper()))


def _year(number: _Number, numbers: list[str], place: int) -> Figure | None:
    written, month = number.written, None
    if both := _WITH_MONTH.fullmatch(written):
        written, month = both["year"] or both["year2"], both["month"] or both["month2"]
    elif len(written) == 2 and re.search(r"(?<![\w'’])['’‘`]$", number.before):
        written = str(whole_year(written))
    elif ahead := _MONTH_AHEAD.search(number.before):
        month = ahead[1]
    elif number.after in ("/", "-") and not number.is_last:
        month = numbers[place + 1]
        # '2019/2020' was built in 2019 as the 2020 model. It is valued by the second year, so the first is
        # dropped.
        if _YEAR.fullmatch(month) and number.after == "/":
            return None
    if not (_YEAR.fullmatch(written) and is_year(int(written))) or _has_other_unit(number):
        return None
    if number.before[-1:] == "#" or number.before[-1:].isupper():
        return None
    following = "".join([written, number.after, *numbers[place + 1 : place + 2]])
    if (named := make_in(number.before)) and not named.after and is_model_number(named.make, following):
        return None
    is_month = month and month.isdecimal() and len(month) <= 2 and 1 <= int(month) <= 12
    return Figure(Kind.YEAR, float(written), month=int(month or 0) if is_month else None)


def _has_other_unit(number: _Number) -> bool:
    unit = _unit(number.after, 1)[0].lower()
    # A trim such as LE, LT or PS may follow a year. No car has 2,000 hp or litres.
    return unit in ("%", "mm", "x", "rpm", "lbs") or bool(units_in(unit) & {"cc", "economy"})


def _bare(number: _Number) -> Figure | None:
    amount = next(read_amounts(number.written + number.after), None)
    if amount is None or number.before[-1:].isalpha() or (amount.scale == 1 and _has_other_unit(number)):
        return None
    return Figure(Kind.BARE, amount.value, scale=amount.scale)
