"""The visible sheets of a workbook."""

import io
import re
import zipfile

from python_calamine import CalamineWorkbook, SheetVisibleEnum

from forecourt.errors import ForecourtError
from forecourt.sources.files import limits
from forecourt.sources.files.grid import Grid, cell_text

_SHARED_TEXTS = "xl/sharedStrings.xml"
_FILLED_CELL = re.compile(rb'c (?:[^<>]{0,100}? )?r="([A-Z]{1,3})(\d{1,9})"[^<>]{0,200}(?<!/)>')
_TEXT_CELL = re.compile(rb't="s"[^<>]{0,200}><(?:\w+:)?v>(\d{1,9})')
# A sheet, row or cell, with the cell's text.
_ODS_TAG = re.compile(
    rb"<table:(?:covered-)?table(-row|-cell)?(?=[\s/>])([^<>]*+(?:>[^<]*+|<text:[^<>]*+|</text:[^<>]*+)*+)"
)
_ODS_REPEATS = re.compile(rb'-repeated="(\d{1,12})"')


def read_workbook(data: bytes) -> list[Grid]:
    if data.startswith(b"PK"):
        _check_archive(zipfile.ZipFile(io.BytesIO(data)))
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    grids = []
    for name in (sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible):
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        limits.check_shape(sheet.height, sheet.width)
        rows = ([cell_text(cell) for cell in row] for row in sheet.to_python())
        grids.append(Grid(rows, first_row=sheet.start[0] + 1 if sheet.start else 1, sheet=name))
    return grids


def _check_archive(archive: zipfile.ZipFile) -> None:
    if not {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        raise ForecourtError("it is a zip archive; unpack it and import the files inside.")
    limits.check_unpacked_size(sum(member.file_size for member in archive.infolist()))
    if "content.xml" in archive.namelist():
        _check_ods(archive.read("content.xml"))
    else:
        _check_xlsx(archive)


def _check_ods(content: bytes) -> None:
    """Refuse an ODS file that would unpack to more than the limits.

    A repeated cell or row is stored once with a count, and the reader would allocate every repeat.
    """
    rows = row_repeats = columns = width = texts = 0
    for tag in _ODS_TAG.finditer(content):
        repeated = _ODS_REPEATS.search(tag[0])
        repeats = int(repeated[1]) if repeated else 1
        if not tag[1]:
            rows = width = 0
        elif tag[1] == b"-row":
            rows, row_repeats, columns = rows + repeats, repeats, 0
        else:
            columns += repeats
            if b"value-type" in tag[0]:
                width = max(width, columns)
                texts += repeats * row_repeats * len(tag[2])
                limits.check_shape(rows, width)
                limits.check_unpacked_size(texts)


def _check_xlsx(archive: zipfile.ZipFile) -> None:
    shared = archive.read(_SHARED_TEXTS) if _SHARED_TEXTS in archive.namelist() else b""
    text_sizes = dict(enumerate(map(len, shared.split(b"</si>"))))
    texts = 0
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and name.endswith(".xml"):
            sheet = archive.read(name)
            _check_extent(sheet)
            # A text is stored once, and unpacked again for each cell that shows it.
            texts += sum(text_sizes.get(int(cell[1]), 0) for cell in _TEXT_CELL.finditer(sheet))
            limits.check_unpacked_size(texts)


def _check_extent(sheet: bytes) -> None:
    """Refuse a sheet with a cell so far out that the reader would allocate too large a rectangle."""
    rows, letters = 0, set()
    for cell in _FILLED_CELL.finditer(sheet):
        rows = max(rows, int(cell[2]))
        letters.add(cell[1])
    columns = (sum(26**i * (letter - 64) for i, letter in enumerate(name[::-1])) for name in letters)
    limits.check_shape(rows, max(columns, default=0))
