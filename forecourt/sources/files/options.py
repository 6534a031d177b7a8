"""What the user says about the files."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass, field

from forecourt.errors import ForecourtError
from forecourt.listings.record import EXTRA, Unit
from forecourt.listings.snapshot import FILE_SITE
from forecourt.sources.files.headers import field_names

IGNORE = "ignore"


@dataclass(frozen=True)
class ImportOptions:
    # The market's.
    currency: str
    unit: Unit
    # Of mileages whose cell and column name state no unit, if it is not the market's.
    file_unit: Unit | None = None
    today: dt.date = field(default_factory=dt.date.today)
    date: dt.date | None = None
    until: dt.date | None = None
    # Column name to field, `extra_<name>` or "ignore". Each column must be in some file.
    mapping: Mapping[str, str] = field(default_factory=dict)
    # From earlier imports, so it may name columns that these files lack.
    remembered_mapping: Mapping[str, str] = field(default_factory=dict)
    # Field to value, for rows that do not state it.
    constants: Mapping[str, str] = field(default_factory=dict)
    site: str = FILE_SITE

    def __post_init__(self) -> None:
        for name in (*(name for name in self.mapping.values() if name != IGNORE), *self.constants):
            if name not in field_names() and not (name.startswith(EXTRA) and name.isidentifier()):
                choices = ", ".join(name for name in field_names() if not name.startswith("panel_"))
                raise ForecourtError(
                    f"There is no field '{name}'; use {choices}, panel_*, extra_<name> or {IGNORE}."
                )
        if "id" in self.constants:
            raise ForecourtError("One id cannot serve every row; name the id column with --map COLUMN=id.")
        if self.date and self.date > self.today:
            raise ForecourtError(
                f"{self.date} is in the future; give the day on which the listings were seen."
            )
