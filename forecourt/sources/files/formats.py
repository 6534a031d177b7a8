"""Opens a file, gzipped or not, and tells its format by its content."""

import gzip
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from forecourt.errors import ForecourtError
from forecourt.sources.files import limits
from forecourt.sources.files.delimited import read_delimited
from forecourt.sources.files.encodings import decode
from forecourt.sources.files.grid import Grid, explaining_damage
from forecourt.sources.files.options import ImportOptions
from forecourt.sources.files.records import JSON_SUFFIXES, read_json, read_parquet
from forecourt.sources.files.workbooks import read_workbook

# Pictures and programs show a NUL this early. A table may have a stray one in a later cell.
_SIGNATURE_CHARACTERS = 16


def read_grids(
    path: Path, options: ImportOptions, header_score: Callable[[Sequence[str]], int]
) -> list[Grid]:
    """One grid, or one for each visible sheet. CSV is read in the way that gives the best header."""
    with explaining_damage():
        data = _unpacked(path)
        if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return read_workbook(data)
    if not data:
        return []
    if data.startswith(b"PAR1"):
        return [read_parquet(data)]
    decoded = decode(data, options)
    if "\0" in (text := decoded.text)[:_SIGNATURE_CHARACTERS]:
        raise ForecourtError("it is not a table; save it as CSV, a workbook, Parquet or JSON Lines.")
    is_json = path.suffix.lower() in JSON_SUFFIXES or re.match(r'\s*(\[\s*[\[\]{]|\{\s*")', text)
    grid = read_json(text) if is_json else read_delimited(text, header_score)
    return [replace(grid, encoding=decoded.encoding, notes=decoded.notes)]


def _unpacked(path: Path) -> bytes:
    limits.check_size(path.stat().st_size)
    with path.open("rb") as file:
        # A pipe has no size to check beforehand.
        data = file.read() if path.is_file() else file.read(limits.FILE_BYTES + 1)
    limits.check_size(len(data))
    if not data.startswith(b"\x1f\x8b"):
        return data
    with gzip.GzipFile(fileobj=io.BytesIO(data)) as packed:
        if len(start := packed.read(limits.MEGABYTE)) < limits.MEGABYTE:
            return start
        # Seeking unpacks without keeping, so a bomb is refused before it takes any memory.
        limits.check_unpacked_size(packed.seek(limits.UNPACKED_BYTES + 1))
    return gzip.decompress(data)
