"""Parses dates and years, deciding for each column whether the day or the month comes first."""

import datetime as dt
import re
from dataclasses import dataclass

from forecourt.listings.dates import read_date, read_year_month
from forecourt.listings.numbers import MISTYPED
from forecourt.listings.units import without_measures
from forecourt.listings.vocabulary import read_word
from forecourt.sources.files.cells import Parser, Sample
from forecourt.sources.files.columns import holds_years
from forecourt.sources.files.options import ImportOptions

# Spreadsheets count days from here; the range is 1954 to 2064.
_SERIAL_EPOCH = dt.date(1899, 12, 30)
_SERIALS = range(20_000, 60_000)
# A year with a digit too many, such as 20177, is also a serial day before 1982.
_SLIPPED_YEAR = re.compile(r"[12]\d{4}(?:[.,]0+)?")
# Thailand counts from 543 BC.
_BUDDHIST_YEAR, _BUDDHIST_ERA = re.compile(r"(?<!\d)25\d\d(?!\d)"), 543
# Where dates are written month first.
_MONTH_FIRST_CURRENCIES = ("USD", "PHP")


def _counted_date(text: str) -> dt.date | None:
    """A spreadsheet's serial day, or Unix time in seconds or milliseconds."""
    count = re.fullmatch(r"(\d{5}|1\d{9})(?:\d{3})?(?:[.,]\d+)?", text)
    if count and len(count[1]) > 5:
        return dt.datetime.fromtimestamp(int(count[1]), dt.UTC).date()
    if count and int(count[1]) in _SERIALS and not text[5:6].isdigit():
        return _SERIAL_EPOCH + dt.timedelta(int(count[1]))
    return None


@dataclass(frozen=True)
class DateOrder:
    day_first: bool
    why: str = ""
    # An example of an ambiguous cell, if only the market's custom settled the order.
    doubt: str | None = None


def decide_date_order(texts: list[str], options: ImportOptions) -> DateOrder:
    """Decide whether 01/02/2026 is in February or in January, from the dates around it."""
    numeric = [
        text for text in texts if re.match(r"\D*\d\d?\D{1,2}\d\d?\D{1,2}\d\d", text) and read_date(text)
    ]
    readings = {text: (read_date(text, True), read_date(text, False)) for text in numeric}
    open_cells = [text for text, (one, other) in readings.items() if one != other]
    if not open_cells:
        return DateOrder(True)
    pairs = [
        (int(first), int(second), text)
        for text in numeric
        for first, second, *_ in [re.findall(r"\d+", text)]
    ]
    proofs = {
        True: [text for first, _, text in pairs if first > 12],
        False: [text for _, second, text in pairs if second > 12],
    }
    names = {True: "day first", False: "month first"}
    if proofs[True] or proofs[False]:
        order = len(proofs[True]) >= len(proofs[False])
        return DateOrder(order, f"{names[order]}, as in '{proofs[order][0]}'")
    if re.match(r"\D*\d+\.", open_cells[0]):
        return DateOrder(True, "day first, as dates with dots are")
    days = {order: sorted(filter(None, (read_date(text, order) for text in texts))) for order in names}
    past = [order for order in names if days[order][-1] <= options.today]
    if len(past) == 1:
        return DateOrder(past[0], f"{names[past[0]]}, or some would be in the future")
    spans = {order: days[order][-1] - days[order][0] for order in names}
    # Days that follow each other, read the wrong way round, lie a month apart.
    for order in names:
        if len(set(days[order])) > 2 and 10 * spans[order] < spans[not order]:
            return DateOrder(order, f"{names[order]}, which puts the days close together")
    order = options.currency not in _MONTH_FIRST_CURRENCIES
    return DateOrder(order, f"{names[order]} assumed, as is usual with {options.currency}", open_cells[0])


def date_order(sample: Sample, options: ImportOptions) -> DateOrder:
    return decide_date_order(sorted(sample.counts), options)


def date_parser(sample: Sample, options: ImportOptions) -> Parser:
    order = date_order(sample, options)
    return Parser(
        lambda text: {sample.field: _counted_date(text) or read_date(text, order.day_first)}, order.why
    )


def year_parser(sample: Sample, options: ImportOptions) -> Parser:
    """Make a parser that gives `year` and `month`, or an `age` of 0 for a car that is only called new."""
    order = date_order(sample, options)
    holds_serials = sample.share(lambda text: _counted_date(text) and not _SLIPPED_YEAR.fullmatch(text)) > 0.5
    # Among plain years, a larger number is a slip or a total.
    has_plain_years = holds_years(sample, least_distinct=1)

    def read(text: str) -> dict[str, object]:
        if MISTYPED.search(text) or (_SLIPPED_YEAR.fullmatch(text) and not holds_serials):
            return {}
        if has_plain_years and _counted_date(text):
            return {}
        if options.currency == "THB":
            text = _BUDDHIST_YEAR.sub(lambda year: str(int(year[0]) - _BUDDHIST_ERA), text)
        text = without_measures(text)
        text = re.sub(r"[.,]0+$", "", re.sub(r"^([12])[.,\s'’]([09]\d\d)(?!\d)", r"\1\2", text))
        if date := _counted_date(text):
            return {"year": date.year, "month": date.month}
        if not any(map(str.isdigit, text)):
            return {"age": 0} if read_word("condition", text) == "new" else {}
        year, month = read_year_month(
            re.sub(r"^(\d{4})(\d\d)$", r"\1-\2", text), options.today, order.day_first
        )
        if year is None and read_word("condition", text) == "new":
            return {"age": 0}
        return {"year": year, "month": month}

    return Parser(read, order.why)
