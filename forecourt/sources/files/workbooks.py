"""The visible sheets of a workbook."""

import io
import re
import zipfile

from python_calamine import CalamineWorkbook, SheetVisibleEnum

from forecourt.errors import ForecourtError
from forecourt.sources.files import limits
from forecourt.sources.files.grid import Grid, cell_text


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
    # One stray cell far down and to the right would make the reader allocate the whole rectangle.
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and name.endswith(".xml"):
            rows = columns = 0
            for cell in re.finditer(rb'c r="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)>', archive.read(name)):
                rows = max(rows, int(cell[2]))
                columns = max(columns, sum(26**i * (letter - 64) for i, letter in enumerate(cell[1][::-1])))
            limits.check_shape(rows, columns)
