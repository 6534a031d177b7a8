"""CSV and xlsx downloads of the advice on a stock list.

An upload is not stored. So the page carries its table in a hidden field, and sends it back to be turned into
a file.
"""

from typing import Annotated, Any, Literal, Self

import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from starlette.responses import Response

from forecourt.display.tables import to_cell, to_csv, to_xlsx
from forecourt.errors import ForecourtError
from forecourt.sources.files import limits
from forecourt_app.answers.market import Market
from forecourt_app.answers.sheets import Sheet
from forecourt_app.web.rendering import download
from forecourt_app.web.uploads import MOST_CARS

Suffix = Literal["csv", "xlsx"]
Cell = str | bool | Annotated[int, Field(gt=-(2**63), lt=2**63)] | float | None


class ShownTable(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    # Room for an upload's columns and the answers' together.
    columns: list[str] = Field(min_length=1, max_length=2 * limits.COLUMNS)
    rows: list[list[Cell]] = Field(max_length=MOST_CARS)
    notes: list[str]

    @model_validator(mode="after")
    def _is_a_table(self) -> Self:
        if len(set(self.columns)) < len(self.columns) or any(
            len(row) != len(self.columns) for row in self.rows
        ):
            raise ValueError("The rows do not fit the columns.")
        return self


def as_hidden_field(sheet: Sheet[Any]) -> str:
    """Return a sheet's table and notes as JSON, for the download form to send back."""
    columns = sheet.columns()
    rows = [list(map(to_cell, row)) for row in zip(*columns.values(), strict=True)]
    shown = ShownTable.model_construct(columns=list(columns), rows=rows, notes=sheet.unused + sheet.notes)
    return shown.model_dump_json()


def table_download(market: Market, what: str, sent: str, suffix: Suffix) -> Response:
    try:
        shown = ShownTable.model_validate_json(sent)
    except ValidationError:
        raise ForecourtError("The page did not send its table: upload the list again.") from None
    table = pd.DataFrame(shown.rows, columns=shown.columns)
    return download(market, what, suffix, to_csv(table) if suffix == "csv" else to_xlsx(table, shown.notes))
