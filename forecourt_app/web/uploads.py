"""A dealer's uploaded stock list. It is held in memory for a while, to be corrected, filtered or kept."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from starlette.datastructures import UploadFile
from starlette.requests import Request

from forecourt.errors import ForecourtError
from forecourt.sources.files.cars import CarsReading
from forecourt.sources.files.options import ImportOptions
from forecourt.sources.files.table import read_table
from forecourt_app.answers.drafts import Column, safe_name, table_columns
from forecourt_app.answers.market import Market
from forecourt_app.web.guard import UPLOAD_MEGABYTES
from forecourt_app.web.held_drafts import KEPT_MINUTES, UnknownDraft

# Beyond this a page is too long to read, and too slow to make.
MOST_CARS = 2_000
LIMITS = {"megabytes": UPLOAD_MEGABYTES, "most_cars": MOST_CARS, "held_minutes": KEPT_MINUTES}


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes

    def read(self, market: Market, mapping: Mapping[str, str] | None = None) -> CarsReading:
        with TemporaryDirectory(prefix="forecourt-") as folder:
            read = market.read_stock(self._saved_in(folder), mapping=mapping)
        if len(read.cars) > MOST_CARS:
            raise ForecourtError(f"The page takes up to {MOST_CARS:,} cars: use the command line for more.")
        return read

    def columns(self, market: Market, read: CarsReading | None) -> list[Column]:
        """Return the columns for "Correct a column", even if the list could not be read as cars.

        A file that is not a table has none.
        """
        fields = {column.column: column.field for column in read.report.columns} if read else {}
        with TemporaryDirectory(prefix="forecourt-") as folder:
            try:
                table = read_table(self._saved_in(folder), ImportOptions(market.currency, market.unit))
            except ForecourtError:
                return []
        return table_columns(table, fields)

    def _saved_in(self, folder: str) -> Path:
        path = Path(folder) / self.name
        path.write_bytes(self.content)
        return path


def hold(request: Request, file: UploadFile) -> str:
    """Hold an upload in memory, and return the token that `held` takes."""
    return request.app.state.sheets.hold(Upload(safe_name(file.filename), file.file.read()))


def held(request: Request, token: str) -> Upload:
    try:
        return request.app.state.sheets.get(token)
    except UnknownDraft:
        raise UnknownDraft("That list is no longer held: upload it again.") from None
