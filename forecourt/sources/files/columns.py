"""Decides which column gives which field, by the user's word, the column's name and its cells."""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd
import pyarrow as pa

from forecourt.dictionary import TEXT
from forecourt.errors import ForecourtError
from forecourt.listings.arrays import Columns, map_distinct
from forecourt.listings.features import as_array
from forecourt.listings.names import name_key, plain_words
from forecourt.listings.record import EXTRA, PANELS
from forecourt.listings.stated_names import ENGINE_SIZE
from forecourt.listings.titles import make_in
from forecourt.listings.units import units_beside
from forecourt.listings.vocabulary import read_make, read_word
from forecourt.sources.files.cells import SAMPLED_VALUES, Parser, Sample, stated_text
from forecourt.sources.files.headers import Header, file_words, header_words, read_header
from forecourt.sources.files.options import IGNORE, ImportOptions
from forecourt.sources.files.table import THREADS, Table

# Two columns for one of these mean different things, such as a price in two currencies; one is chosen.
_ONE_COLUMN = ("id", "date", "posted", "price", "cost", "mileage")
_TIME_OF_DAY = r"[T ]+\d\d?:\d\d(:[\d.]+)?(Z| ?[+-][\d:]+| ?[AP]M)? *$"
_LISTED_NAMES = 15
# A column with an unknown name is taken for a field if this share of its cells fit that field.
RECOGNISED_SHARE = 0.7
BY_ITS_CELLS = "recognised by its cells"
# Sites and scrapers mix up the names of these: 'DriveType' for the gearbox, 'Transmission' for the drive.
_KINDS = ("fuel", "gearbox", "drive", "body")
# A column that was recognised by its cells ranks after all those that are named for the field.
_LAST_RANK = 1_000
# A year, perhaps with its month: '2019', '03/2019', '2019-03'.
_YEAR = re.compile(r"(?:\d\d?[-/.])?(?:19[3-9]|20[0-4])\d(?:\.0|[-/]\d\d?)?")


def _is_word(field: str, text: str) -> bool:
    # Shorter cells would be taken for a site's one-letter codes.
    return 2 < len(text) < 30 and read_word(field, text) is not None


_BY_CELLS: dict[str, Callable[[str], object]] = {
    "make": read_make,
    "title": lambda text: "://" not in text and (found := make_in(text)) and len(found.before.split()) <= 2,
    "trim": lambda text: len(text) < 70 and ENGINE_SIZE.search(text),
    **{field: partial(_is_word, field) for field in ("fuel", "gearbox", "body", "drive", "seller")},
}


@dataclass(frozen=True)
class Column:
    header: Header
    # Without outer spaces; NaN where nothing is stated.
    cells: pd.Series
    field: str | None
    why: str = ""
    # Whether the user chose the field, with --map or --set.
    chosen: bool = False
    constant: bool = False
    # How many of the file's rows each cell stands for, if not one.
    repeats: np.ndarray | None = None

    def sample(self, most: int | None = None) -> Sample:
        """Count the column's distinct cells, in order of first appearance. `most` keeps the commonest."""
        codes, distinct = self.cells.array.factorize()
        # The empty cells have the code -1.
        counts = np.bincount(codes + 1, self.repeats, minlength=len(distinct) + 1)[1:].astype(int)
        if most:
            places = np.argsort(-counts, kind="stable")[:most]
            distinct, counts = distinct.take(places), counts[places]
        return Sample(
            self.header, str(self.field), dict(zip(distinct.tolist(), counts.tolist(), strict=True))
        )

    @cached_property
    def commonest(self) -> Sample:
        """A sample of the commonest cells, which is enough to judge the column by."""
        return self.sample(SAMPLED_VALUES)

    def share(self, test: Callable[[str], object]) -> float:
        return self.commonest.share(test)

    def parsed(self, parser: Parser) -> Columns:
        """An array for each field that the parser gives. It is called once for each distinct cell."""
        codes, distinct = self.cells.array.factorize()
        # Empty cells have the code -1, which picks the empty dict at the end.
        found = [*map(parser.parse, distinct.tolist()), {}]
        names = dict.fromkeys(name for values in found for name in values)
        return {name: as_array([values.get(name) for values in found])[codes] for name in names}


def read_columns(tables: Sequence[Table], options: ImportOptions) -> list[Column]:
    """Join tables that share a header, and decide which field each column gives.

    Each `--set` value becomes one more column at the end.
    """
    mapping = {_key(name): field for name, field in {**options.remembered_mapping, **options.mapping}.items()}

    def read(at: int, name: str) -> Column:
        chunks = [chunk for table in tables for chunk in table.columns[at].chunks]
        cells = pd.Series(pa.chunked_array(chunks, pa.large_string()).combine_chunks(), dtype=TEXT)
        header = read_header(name)
        if mapping.get(_key(name), header.field) in ("date", "posted", "stocked", "repriced"):
            # Times would make every cell distinct, and slow to read.
            cells = cells.str.replace(_TIME_OF_DAY, "", regex=True)
        cells = map_distinct(cells, stated_text)
        if _key(name) in mapping:
            return Column(header, cells, mapping[_key(name)], "as mapped", chosen=True)
        return _unless_contradicted(Column(header, cells, header.field))

    with ThreadPoolExecutor(THREADS) as threads:
        columns = list(threads.map(read, range(len(tables[0].header)), tables[0].header))
    columns = _series_as_model(_with_misnamed_year([_as_its_cells_say(column) for column in columns]))
    columns = _by_cells(_one_column_a_field(columns, options.currency))
    for field, value in options.constants.items():
        cells = pd.Series(value, index=columns[0].cells.index, dtype=TEXT)
        columns.append(
            Column(Header(f"--set {field}"), cells, field, "where not stated", True, constant=True)
        )
    return columns


def columns_for(field: str, columns: Sequence[Column]) -> list[Column]:
    """The field's columns, each of which fills what those before it leave unknown.

    A column that says the same in every row may be a placeholder, so any other comes before it.
    """
    own = [column for column in columns if column.field == field]

    def order(column: Column) -> tuple[bool, bool, int, str]:
        says_the_same = len(own) > 1 and len(column.commonest.counts) == 1 and column.cells.count() > 1
        return column.constant, says_the_same, column.header.rank, column.header.name

    return sorted(own, key=order)


def require_mapped_columns(tables: Sequence[Table], options: ImportOptions) -> None:
    """Refuse a --map of a column that no table has, since a misspelling would pass unnoticed."""
    names = list(dict.fromkeys(name for table in tables for name in table.header))
    for name in options.mapping:
        if _key(name) not in map(_key, names):
            raise ForecourtError(f"There is no column '{name}' to map; choose among {list_names(names)}.")


def list_names(names: Sequence[str]) -> str:
    listed = ", ".join(repr(name[:30]) for name in names[:_LISTED_NAMES])
    return f"{listed}, ..." if len(names) > _LISTED_NAMES else listed


def _key(name: str) -> str:
    return name_key(name) or name.strip()


def _unless_contradicted(column: Column) -> Column:
    """Drops a field that the cells contradict. In India, for one, "mileage" is fuel economy."""
    if column.field == "mileage":
        wrong = column.share(lambda text: units_beside(text) & {"economy", "litre"}) > 0.5
    elif column.field in PANELS:
        wrong = column.share(lambda text: not read_word("panel", text)) > 0.5
    elif column.field == "title" and header_words(column.header.name) == "full name":
        wrong = column.share(_BY_CELLS["title"]) < 0.5
    elif column.field == "id":
        wrong = column.share(lambda text: re.fullmatch(r"(?i)yes|no|true|false|in stock", text)) > 0.5
    else:
        wrong = False
    return replace(column, field=None) if wrong else column


def _as_its_cells_say(column: Column) -> Column:
    """Move a column to the field that its cells fit: a 'DriveType' of 'manual' is the gearbox."""
    own = column.field
    if column.chosen or own not in (*_KINDS, "condition") or column.share(partial(read_word, own)) > 0.3:
        return column
    for field in _KINDS:
        if column.share(partial(_is_word, field)) >= RECOGNISED_SHARE:
            return replace(
                column, header=replace(column.header, rank=_LAST_RANK), field=field, why=BY_ITS_CELLS
            )
    return column


def holds_years(sample: Sample, least_distinct: int) -> bool:
    return sample.share(_YEAR.fullmatch) >= 0.9 and len(sample.counts) >= least_distinct


def _with_misnamed_year(columns: list[Column]) -> list[Column]:
    """If no column gives the year, take a model or price column that holds years.

    From Turkey to Pakistan, a car's 'model' is its year. Without accents, the Nordic 'år' (year) is the
    Hungarian 'ár' (price).
    """
    if columns_for("year", columns):
        return columns
    # A model may be numbered like a year, and a cheap car may cost 2000.
    least_years = {"model": 3, "price": 1 if len(columns_for("price", columns)) > 1 else None}
    for column in columns:
        if (
            not column.chosen
            and (least := least_years.get(column.field or ""))
            and holds_years(column.commonest, least)
        ):
            return [replace(c, field="year", why=BY_ITS_CELLS) if c is column else c for c in columns]
    return columns


def _series_as_model(columns: list[Column]) -> list[Column]:
    """Read 'Seri' as the model and 'Model' as the trim, as Turkish sites mean them."""
    if not any(column.field == "series" for column in columns):
        return columns
    renamed = {"series": "model", "model": "trim"}
    return [
        replace(column, field=renamed[column.field])
        if column.field in renamed and (column.field == "series" or not column.chosen)
        else column
        for column in columns
    ]


def _one_column_a_field(columns: list[Column], currency: str) -> list[Column]:
    """Where several columns compete for a field such as the price, keep the best and ignore the rest."""

    def precedence(column: Column) -> tuple[bool, bool, bool, int, bool]:
        foreign = bool(column.header.currencies) and currency not in column.header.currencies
        # Beside 'Price US$', a plain 'Price' is in another currency or in several.
        is_unnamed = column.header.currencies != (currency,)
        return not column.chosen, not column.cells.count(), foreign, column.header.rank, is_unnamed

    kept = []
    for column in columns:
        leader = min((other for other in columns if other.field == column.field), key=precedence)
        fills_gaps = column.field == "mileage" and column.header.rank == leader.header.rank
        # A price of some kind, such as "Sale price", is often given for only some of the cars.
        fills_gaps |= column.field == "price" and _fills_gaps_of(leader, column)
        displaced = leader.chosen or (column.field in _ONE_COLUMN and not fills_gaps)
        if column.field and column is not leader and not column.chosen and displaced:
            column = replace(column, field=IGNORE, why=f"'{leader.header.name}' gives the {column.field}")
        kept.append(column)
    return kept


def _fills_gaps_of(leader: Column, other: Column) -> bool:
    """Whether a price such as 'Sale price' has gaps that the other column, in the same currency, fills."""
    is_qualified = len(header_words(leader.header.name).split()) > 1
    fills = (leader.cells.isna() & other.cells.notna()).any()
    return is_qualified and leader.header.currencies == other.header.currencies and bool(fills)


def _by_cells(columns: list[Column]) -> list[Column]:
    """Finds missing fields under names that are unknown or vague, such as 'name' and 'type'."""
    columns = list(columns)
    for field, test in _BY_CELLS.items():
        taken = {column.field for column in columns}
        for at, column in enumerate(columns):
            if (
                field not in taken
                and _may_hold(field, column, taken)
                and column.share(test) >= RECOGNISED_SHARE
            ):
                columns[at] = replace(column, field=field, why=BY_ITS_CELLS)
                break
    return columns


def _may_hold(field: str, column: Column, taken: set[str | None]) -> bool:
    words = header_words(column.header.name)
    if column.chosen or plain_words(EXTRA) in words.split() or 2 * column.cells.count() < len(column.cells):
        return False
    # A dealer's "Description" is the trim or, with no model column, the car's whole name.
    if field == "trim" or column.field:
        return column.field == "remarks" and field == ("trim" if "model" in taken else "title")
    if field in ("make", "title"):
        # But a dealer can be called "Ford Leeds".
        return words in ("name", "nombre", "nev") or not file_words("never_extra").find(words)
    # One value, such as "manual" for the air conditioning, proves nothing.
    return words in ("type", "vehicle type", "gear") or column.cells.nunique() > 1
