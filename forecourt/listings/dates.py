"""Dates as adverts and spreadsheets write them: '04 Kasım 2026', '24-03-2016 11:52', '2019/6'."""

import datetime as dt
import re
from functools import cache

from babel.dates import get_month_names

from forecourt.listings.names import plain_words

# Where two languages share an abbreviation, the earlier one has it.
_LANGUAGES = "en tr hu de de_AT pl es fi lv nl fr it sr_Latn pt cs sv ro ru uk el da nb sk id"
# As in C's strptime: 69 is 1969 and 68 is 2068.
_CENTURY_PIVOT = 69
_YEARS = range(1900, 2100)
_NOT_A_YEAR = re.compile(r"plate|reg|years|yrs|jahre|months")
# The year before each Japanese era's first: 'H27' and '平成27年' are 2015.
_ERAS = {"令和": 2018, "R": 2018, "平成": 1988, "H": 1988, "昭和": 1925, "S": 1925}
_ERA_YEAR = re.compile(r"^\s*(令和|平成|昭和|[RHS])\.?\s?(\d\d?|元)(?=$|\s*[年/.(（])")
# Korean and Chinese put the year first: '19년 03월', '19/03식', '19/03(20년형)'.
_YEAR_FIRST = re.compile(r"^\s*(\d\d)(?=\s*[년年]|[/.]\d\d\s*(?:식|\(\d\d년))")
_YEAR_AND_MONTH = re.compile(
    r"\s*(\d{4})\s*[년年/.]\s*(\d\d?)\s*(?:[월月]\s*식?|식|(?=\(\d\d년))\s*(?:\(.*)?"
)
_TIME = re.compile(r"(?<!\d)T?\d{1,2}:\d\d.*|(?<=\d)T\d.*", re.DOTALL)


@cache
def _months() -> dict[str, int]:
    months: dict[str, int] = {}
    for width in ("wide", "abbreviated"):
        for language in _LANGUAGES.split():
            for context in ("format", "stand-alone"):
                for number, name in get_month_names(width, context, language).items():
                    months.setdefault(plain_words(name), number)
    return months | {"sept": 9}


def month_named(word: str) -> int | None:
    return _months().get(plain_words(word))


def _parts(text: str) -> tuple[list[str], int | None]:
    """The runs of digits and the named month, without any time of day."""
    words = re.findall(r"\d+|[^\d ]+", plain_words(_TIME.sub("", text)))
    names = [word for word in words if not word.isdecimal()]
    # The last, since a weekday can be spelt like a month: Spanish "mar., 5 may 2026".
    month = next((_months()[name] for name in reversed(names) if name in _months()), None)
    return [word for word in words if word.isdecimal()], month


def _full_year(digits: str) -> int:
    year = int(digits[:5])
    if len(digits) != 2:
        return year
    return year + (1900 if year >= _CENTURY_PIVOT else 2000)


def read_date(text: str, day_first: bool = True) -> dt.date | None:
    """The date in the text. `day_first` settles only what is ambiguous, such as 01/02/2026."""
    numbers, month = _parts(text)
    if len(numbers) == 1 and len(numbers[0]) == 8:
        numbers = [numbers[0][:4], numbers[0][4:6], numbers[0][6:]]
    if any(len(number) > 4 for number in numbers):
        return None
    if len(numbers) == 2 and month:
        day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
        return _date(year, month, int(day))
    if len(numbers) < 3:
        return None
    if len(numbers[0]) == 4:
        return _date(numbers[0], int(numbers[1]), int(numbers[2]))
    first, second = int(numbers[0]), int(numbers[1])
    as_day_first, as_month_first = _date(numbers[2], second, first), _date(numbers[2], first, second)
    return (as_day_first or as_month_first) if day_first else (as_month_first or as_day_first)


def _date(year: str, month: int, day: int) -> dt.date | None:
    try:
        return dt.date(_full_year(year), month, day) if _full_year(year) in _YEARS else None
    except ValueError:
        return None


def _is_short_year(text: str, numbers: list[str], month: int | None) -> bool:
    """Whether the text ends in a two-digit year, as '98', '03/98' and 'May-19' do.

    '12 years' does not, and neither do the British plates '69 plate' and '19/69'.
    """
    if not 1 <= len(numbers) <= 2 or len(numbers[-1]) != 2 or len(numbers[0]) > 2:
        return False
    if len(numbers) == 2 and not month and int(numbers[0]) > 12:
        return False
    return not _NOT_A_YEAR.search(plain_words(text))


def _in_western_form(text: str, today: dt.date) -> str:
    text = _ERA_YEAR.sub(lambda era: str(_ERAS[era[1]] + int(era[2].replace("元", "1"))), text)
    text = _YEAR_FIRST.sub(lambda year: str(_latest_year(int(year[1]), today)), text)
    return f"{found[1]}/{found[2]}" if (found := _YEAR_AND_MONTH.fullmatch(text)) else text


def _latest_year(last_digits: int, today: dt.date) -> int:
    return today.year + 1 - (today.year + 1 - last_digits) % 100


def read_year_month(text: str, today: dt.date, day_first: bool = True) -> tuple[int | None, int | None]:
    """A car's year and month from '2019', '2019/6', '05-2021', 'May-19' or a whole date.

    A two-digit year is the latest such year that a car can have by `today`.
    """
    text = _in_western_form(text, today)
    numbers, month = _parts(text)
    years = [int(number) for number in numbers if len(number) == 4]
    if date := read_date(text, day_first):
        year, month = date.year, date.month
    elif years:
        year = years[0]
        # The 1 of '2019/1' is a month; the 19 of a British '2019 (19 reg)' is not.
        if month is None and len(numbers) == 2 and re.fullmatch(r"\s*\d+\s*[./ -]\s*\d+\.?\s*", text):
            month = next((int(number) for number in numbers if len(number) <= 2), None)
    elif _is_short_year(text, numbers, month):
        year = 2000 + int(numbers[-1])
        month = int(numbers[0]) if len(numbers) == 2 else month
    else:
        return None, None
    if not years and all(len(number) <= 2 for number in numbers):
        year = _latest_year(year, today)
    return year, month if month in range(1, 13) else None
