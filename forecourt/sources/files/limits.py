"""The largest files that are read. Each limit is far above what a market's listings need."""

from forecourt.errors import ForecourtError

MEGABYTE = 2**20
FILE_BYTES = 500 * MEGABYTE
UNPACKED_BYTES = 500 * MEGABYTE
COLUMNS = 1_000
# Rows times columns, which a workbook, Parquet or JSON file can make far larger than its bytes.
CELLS = 50_000_000
CELL_CHARACTERS = 100_000
JSON_DEPTH = 20


def check_size(size: int) -> None:
    if size > FILE_BYTES:
        raise ForecourtError(
            f"it is over the limit of {FILE_BYTES // MEGABYTE} MB; split it into smaller files."
        )


def check_unpacked_size(size: int) -> None:
    if size > UNPACKED_BYTES:
        raise ForecourtError(
            f"it unpacks to over the limit of {UNPACKED_BYTES // MEGABYTE} MB; split it into smaller files."
        )


def check_shape(rows: int, columns: int) -> None:
    if columns > COLUMNS:
        raise ForecourtError(
            f"it is over the limit of {COLUMNS:,} columns; remove those that are not needed."
        )
    if rows * columns > CELLS:
        raise ForecourtError(f"it is over the limit of {CELLS:,} cells; split it into smaller files.")


def check_cell(characters: int) -> None:
    if characters > CELL_CHARACTERS:
        raise ForecourtError(
            f"a cell is over the limit of {CELL_CHARACTERS:,} characters; shorten it or close its quotes."
        )


def check_depth(depth: int) -> None:
    if depth > JSON_DEPTH:
        raise ForecourtError(
            f"it is nested over the limit of {JSON_DEPTH} levels; save one flat record a car."
        )
