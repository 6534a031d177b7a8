"""Decides on which day each row was seen."""

import datetime as dt
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from forecourt.dictionary import DAY
from forecourt.errors import ForecourtError
from forecourt.listings.dates import read_date
from forecourt.listings.names import plain_words
from forecourt.sources.files.cells import describe
from forecourt.sources.files.columns import BY_ITS_CELLS, RECOGNISED_SHARE, Column, columns_for
from forecourt.sources.files.dates import date_order, date_parser, decide_date_order
from forecourt.sources.files.options import IGNORE, ImportOptions
from forecourt.sources.values import year

_NAMED_DAY = re.compile(
    r"""(?<!\d)(?:
    20\d\d[-_./ ]\d\d?[-_./ ]\d\d?(?!\d) | 20\d\d[01]\d[0-3]\d(?=(?:\d{4}|\d{6})?(?!\d))
    | \d\d?[-_. ]\d\d?[-_. ]20\d\d(?!\d) | \d\d?[-_. ]*[^\W\d_]{3,12}[-_. ]*20\d\d(?!\d)
    ) | [^\W\d_]{3,12}[-_. ]\d\d?,?[-_. ]20\d\d(?!\d)""",
    re.VERBOSE,
)
# A column of unknown name needs 5 dates to be the day, since fewer may agree by chance. A date over 15 years
# ago is a placeholder, such as 2000-01-01.
_LEAST_ROWS, _MOST_YEARS_AGO = 5, 15
_DATE_ADVICE = "write dates as 2026-01-31, or give --date."
# Names that do not say whether the advert was seen or posted on that day.
_VAGUE_NAMES = ("date", "datum", "tarih", "fecha", "data")


@dataclass(frozen=True)
class FileDay:
    day: dt.date
    assumed: bool = False
    note: str = ""


def file_days(paths: Sequence[Path], options: ImportOptions) -> dict[Path, FileDay]:
    """Each file's day if its rows state none: --date, its name, its folder's name, or else today."""
    if options.date:
        return dict.fromkeys(paths, FileDay(options.date))
    named = {path: text for path in paths if (text := _named_day(path))}
    order = decide_date_order(sorted(set(named.values())), options)
    days = {}
    for path in paths:
        day = read_date(named.get(path, ""), order.day_first)
        if day is None:
            note = f"It has no date, so {options.today} is assumed; --date gives the real one."
            days[path] = FileDay(options.today, assumed=True, note=note)
        else:
            days[path] = FileDay(day, note=f"Dated {day} by its name ({order.why})." if order.why else "")
    return days


def is_wanted(day: dt.date, name: str, options: ImportOptions) -> bool:
    """Whether the day is up to --until. A day in the future is refused."""
    if options.until and day > options.until:
        return False
    if day > options.today:
        raise ForecourtError(f"{name} is dated {day}, which is in the future; correct it, or give --date.")
    return True


def _named_day(path: Path) -> str | None:
    folders = path.absolute().parent.parts
    nested = "/".join(folders[-3:])
    for name in (path.name, folders[-1], nested if re.fullmatch(r"[\d/]+", nested) else ""):
        # The last date, since a range is named by its start and its end.
        texts = [found[0] for found in _NAMED_DAY.finditer(name) if read_date(found[0])]
        if texts:
            return texts[-1]
    return None


def row_days(
    columns: list[Column], files: np.ndarray, fallbacks: Sequence[FileDay], options: ImportOptions
) -> tuple[list[Column], pd.Series, np.ndarray]:
    """Decide on which day each row was seen.

    Returns the columns with the date column's role decided, each row's day (or NaT), and whether that day is
    only assumed.
    """
    fallback = pd.Series(np.array([file.day for file in fallbacks], dtype=DAY)[files])
    assumed = np.array([file.assumed for file in fallbacks])[files]
    if assumed.all() and not columns_for("date", columns):
        columns = _with_unnamed_day_column(columns, files, options)
    column = next(iter(columns_for("date", columns)), None)
    if column is None:
        return columns, fallback, assumed

    def settled(field: str, why: str) -> list[Column]:
        return [replace(other, field=field, why=why) if other is column else other for other in columns]

    if options.date:
        return settled(IGNORE, "--date gives the day"), fallback, assumed
    sample = column.sample()
    parser = date_parser(sample, options)
    days = pd.Series(column.parsed(parser).get("date"), fallback.index, DAY)
    if days.isna().all():
        if column.cells.count() and assumed.any():
            example = column.cells.dropna().iloc[0][:40]
            raise ForecourtError(f"'{example}' in '{column.header.name}' is not a date; {_DATE_ADVICE}")
        return settled(IGNORE, "it holds no dates"), fallback, assumed
    if _is_posting_date(column, days, fallback, assumed):
        return settled("posted", "the files' names give the day"), fallback, assumed
    if doubt := date_order(sample, options).doubt:
        if assumed.any() or days.groupby(files).nunique().max() > 1:
            raise ForecourtError(
                f"'{doubt}' in '{column.header.name}' could be day first or month first; {_DATE_ADVICE}"
            )
        return settled(IGNORE, "it is ambiguous, and the file's name gives the day"), fallback, assumed
    by_file = days.groupby(files)
    only_day = by_file.transform("min").where(by_file.transform("nunique") == 1)
    undated = by_file.transform("count").to_numpy() == 0
    days = days.fillna(only_day).fillna(fallback.where(~assumed | undated))
    how = describe(BY_ITS_CELLS, parser.how) if column.why == BY_ITS_CELLS else parser.how
    return settled("date", how), days, assumed & undated


def _with_unnamed_day_column(
    columns: list[Column], files: np.ndarray, options: ImportOptions
) -> list[Column]:
    """Finds a column of unknown name whose dates behave as the days on which the cars were seen.

    In such a column each file has one day throughout, or the same adverts recur on later days. Neither holds
    for the day on which a car was registered or its advert was posted.
    """
    adverts = next(
        (named[0].cells for field in ("id", "url") if (named := columns_for(field, columns))), None
    )

    # Cars are not advertised more than a year before they are built.
    years = (year(text) for column in columns_for("year", columns) for text in column.commonest.counts)
    newest_car = max((found for found in years if found and found <= options.today.year + 1), default=0)
    earliest_year = max(options.today.year - _MOST_YEARS_AGO, newest_car - 1)

    def days_seen(column: Column) -> pd.Series | None:
        if column.field or column.cells.count() < _LEAST_ROWS or column.share(read_date) < RECOGNISED_SHARE:
            return None
        sample = replace(column, field="date").sample()
        days = pd.Series(column.parsed(date_parser(sample, options)).get("date"), column.cells.index, DAY)
        if not earliest_year <= days.min().year or days.max().date() > options.today:
            return None
        come_again = adverts is not None and (days.groupby(adverts).nunique() > 1).mean() > 0.5
        behaves_so = come_again or days.groupby(files).nunique().max() == 1
        return days if behaves_so and not date_order(sample, options).doubt else None

    fitting = [(column, days) for column in columns if (days := days_seen(column)) is not None]
    # A scraper may write the day twice, once with its time.
    if not fitting or not all(days.equals(fitting[0][1]) for _, days in fitting):
        return columns
    return [replace(c, field="date", why=BY_ITS_CELLS) if c is fitting[0][0] else c for c in columns]


def _is_posting_date(column: Column, days: pd.Series, named: pd.Series, assumed: np.ndarray) -> bool:
    """Whether a column called just 'date' holds the days on which the adverts were posted.

    It does if the files are dated by their names, and most of its dates are older than their file by more
    than the usual gap between two files.
    """
    if column.chosen or assumed.any() or plain_words(column.header.name) not in _VAGUE_NAMES:
        return False
    gaps = np.diff(np.unique(named))
    return len(gaps) > 0 and bool(((named - days) > np.median(gaps)).mean() > 0.5)
