"""What the user says about the files."""

import datetime as dt
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from forecourt.errors import ForecourtError, refuse_unknown
from forecourt.listings.record import EXTRA, Unit
from forecourt.listings.snapshot import FILE_SITE
from forecourt.sources.files.headers import field_names
from forecourt.sources.files.remembered import Conventions
from forecourt.sources.layout import INCLUDE, SET_ASIDE

IGNORE = "ignore"


@dataclass(frozen=True)
class ImportOptions:
    # The market's currency and unit.
    currency: str
    unit: Unit
    # The unit of mileages whose cell and column name state none, if it is not the market's.
    file_unit: Unit | None = None
    today: dt.date = field(default_factory=dt.date.today)
    date: dt.date | None = None
    until: dt.date | None = None
    # Days in stock are counted up to this day, if not to today. A car that came in later has 0.
    counted_to: dt.date | None = None
    # Column name to field, `extra_<name>` or "ignore". Each column must be in some file.
    mapping: Mapping[str, str] = field(default_factory=dict)
    # The mapping from earlier imports. It may name columns that these files lack.
    remembered_mapping: Mapping[str, str] = field(default_factory=dict)
    # Field to value, for rows that do not state it.
    constants: Mapping[str, str] = field(default_factory=dict)
    site: str = FILE_SITE
    # The extras that the market's model uses. Cars to value keep them, however their column looks.
    extras: Sequence[str] = ()
    # What a bare figure counts, for "price" and "mileage": 1000 for thousands. 1 takes them as they are.
    scales: Mapping[str, float] = field(default_factory=dict)
    # The encoding of text files, if it is neither Unicode nor the usual one in the market's country.
    encoding: str | None = None
    # The scales, units and encodings that earlier imports were given, oldest first.
    remembered_conventions: Sequence[Conventions] = ()

    def __post_init__(self) -> None:
        mapped = (field for column, field in self.mapping.items() if (column, field) != (SET_ASIDE, INCLUDE))
        named = [*mapped, *self.constants]
        fields = [name for name in named if not (name.startswith(EXTRA) and name.isidentifier())]
        refuse_unknown(fields, [*field_names(), *self.extras, "extra_<name>", IGNORE], "field")
        if "id" in self.constants:
            raise ForecourtError("One id cannot serve every row; name the id column with --map COLUMN=id.")
        refuse_unknown(self.scales, ["price", "mileage"], "field to scale")
        if not all(0 < scale < math.inf for scale in self.scales.values()):
            raise ForecourtError("Give --scale a positive number, as in --scale price=1000.")
        try:
            b"a".decode(self.encoding or "utf-8", "replace")
        except (LookupError, ValueError):
            raise ForecourtError(
                f"There is no encoding {self.encoding!r}; give one such as utf-8, cp1252 or shift_jis."
            ) from None
        if self.date and self.date > self.today:
            raise ForecourtError(
                f"{self.date} is in the future; give the day on which the listings were seen."
            )

    def days_since(self, dates: Any) -> Any:
        """Count the days since a date, or since each in an array. A date in the future gives NaN."""
        days = (np.datetime64(self.counted_to or self.today) - dates) / np.timedelta64(1, "D")
        return np.where(dates <= np.datetime64(self.today), np.maximum(days, 0), np.nan)

    def conventions(self, site: str, header: Sequence[str]) -> list[Conventions]:
        """What there is to remember of a file that is read with these options."""
        is_stated = self.scales or self.file_unit or self.encoding
        if not is_stated:
            return []
        return [Conventions(site, list(header), self.scales, self.file_unit, self.encoding)]

    def for_feed(self, site: str, header: Sequence[str]) -> tuple["ImportOptions", list[str]]:
        """Return the options with the scales and unit of this feed's earlier files, and notes on them."""
        earlier = [known for known in self.remembered_conventions if known.apply_to(site, header)]
        scales = {name: scale for known in earlier for name, scale in known.scales.items()}
        unit = next((known.unit for known in reversed(earlier) if known.unit), None)
        notes = [
            f"The {name} is multiplied by {scale:,.12g}, as in an earlier import; --scale {name}=1 ends that."
            for name, scale in scales.items()
            if scale != 1 and name not in self.scales
        ]
        if unit not in (None, self.unit) and not self.file_unit:
            notes.append(f"Mileages are in {unit}, as in an earlier import; --unit {self.unit} ends that.")
        return replace(self, scales=scales | dict(self.scales), file_unit=self.file_unit or unit), notes


def site_named(given: str | None) -> str:
    """The site that a user says some files' ids belong to."""
    return given.strip().lower().removeprefix("www.") if given else FILE_SITE
