"""The shapes of the API's questions and answers, as OpenAPI publishes them."""

# The rows' fields are made from the lists of columns, which mypy cannot follow.
# mypy: disable-error-code="valid-type, misc"

import datetime as dt
from collections.abc import Iterable
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model

from db.deals import Order
from forecourt.history.record import HISTORY_COLUMNS, Status
from forecourt.liquidity.ladder import LADDER_COLUMNS
from forecourt.listings.record import COLUMNS, DAY, NUMBER, RESOLVED, TEXT
from forecourt.pricing.explanation import Effect
from forecourt.valuation.filters import FILTERS
from forecourt.valuation.offers import OFFER_COLUMNS
from forecourt.valuation.valuer import ANSWER_COLUMNS
from forecourt_app.answers.listing_table import LISTING_COLUMNS
from forecourt_app.answers.market import REQUIRED
from forecourt_app.answers.valuations import COMPARABLE_COLUMNS, READING_COLUMNS

LONGEST_PAGE = 1_000
_KINDS = COLUMNS | RESOLVED | HISTORY_COLUMNS | {"date": DAY, "start_seen": "bool"}
_KINDS |= dict.fromkeys(
    ("rating", "firmness", "doubt", "repost_of", "caution", "offer_grounds", *READING_COLUMNS), TEXT
)
_TYPES = {TEXT: str, NUMBER: float, DAY: dt.date, "int64": int, "bool": bool, "boolean": bool}


class _Open(BaseModel):
    """A market's own columns about its cars come beside the named ones."""

    model_config = ConfigDict(extra="allow")


def _row(name: str, columns: Iterable[str]) -> Any:
    """Every column may be unknown. One that is no listing column is a computed number."""
    typed: dict[str, Any] = {column: (_TYPES[_KINDS.get(column, NUMBER)] | None, None) for column in columns}
    return create_model(name, __base__=_Open, **typed)


Listing = _row("Listing", LISTING_COLUMNS)
Comparable = _row("Comparable", COMPARABLE_COLUMNS)
Rung = _row("Rung", LADDER_COLUMNS)
Price = _row("Price", ("id", "date", "price"))
Valued = _row("Valued", (*REQUIRED, "price", *ANSWER_COLUMNS, *READING_COLUMNS, *OFFER_COLUMNS, "caution"))


class Dated(BaseModel):
    market: str
    currency: str
    unit: str
    as_of: dt.date | None = Field(description="The date of the market's newest listings.")
    made_up: bool


class Valuation(Dated, Valued):
    effects: list[Effect]
    comparables: list[Comparable]
    ladder: list[Rung]
    suggestions: list[str] = Field(description="Names that may have been meant, for an unknown model.")
    notes: list[str]


class Listings(Dated):
    total: int = Field(description="On all pages.")
    listings: list[Listing]
    notes: list[str] = Field(description="Names in the filter that no listing has, and the nearest.")


class History(Dated):
    listing: Listing
    days_on_market: int = Field(description="Across every advert for the car.")
    start_known: bool = Field(description="False if the car was there at the first look.")
    adverts: list[Listing]
    prices: list[Price]


class Names(BaseModel):
    makes: list[str]
    models: list[str]
    trims: list[str]


class Problem(BaseModel):
    detail: str = Field(description="One sentence that says what to do.")


class InMarket(BaseModel):
    market: str | None = Field(None, description="May be left out when there is only one.")


class Paged(InMarket):
    page: int = Field(1, ge=1, le=1_000_000)
    limit: int = Field(100, ge=1, le=LONGEST_PAGE)


def _texts(names: Iterable[str]) -> dict[str, Any]:
    return dict.fromkeys(names, (str | None, None))


_CarFields = create_model("CarFields", __base__=InMarket, **_texts(dict.fromkeys([*REQUIRED, *COLUMNS])))
_Filtered = create_model("Filtered", __base__=Paged, **_texts(FILTERS))


class CarQuery(_CarFields):
    """Listing fields as text, read as the form's are."""


class ListingsQuery(_Filtered):
    status: Status | None = None


class DealsQuery(_Filtered):
    sort: Order = "best"
    kind: Literal["all", "sound", "suspicious"] = "all"
