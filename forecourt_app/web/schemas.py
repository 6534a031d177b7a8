"""The shapes of the API's questions and answers, as OpenAPI publishes them."""

# The rows' fields are made from the lists of columns, which mypy cannot follow.
# mypy: disable-error-code="valid-type, misc"

import datetime as dt
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model

from forecourt.dictionary import DAY, NUMBER, TEXT, TYPES, Column, table_named
from forecourt.history.record import Status
from forecourt.listings.record import COLUMNS
from forecourt.pricing.explanation import Effect
from forecourt.valuation.deals import Order
from forecourt.valuation.filters import FILTERS
from forecourt_app.answers.given_cars import REQUIRED

LONGEST_PAGE = 1_000
_TYPES = {TEXT: str, NUMBER: float, DAY: dt.date, "int64": int, "bool": bool, "boolean": bool}


class _Open(BaseModel):
    """A market's own columns about its cars come beside the named ones."""

    model_config = ConfigDict(extra="allow")


def _row(name: str, columns: Mapping[str, Column]) -> Any:
    """The dictionary's columns as a model, in which every one may be unknown."""
    fields: dict[str, Any] = {
        key: (_TYPES[TYPES[column.type]] | None, Field(None, description=column.meaning))
        for key, column in columns.items()
    }
    return create_model(name, __base__=_Open, **fields)


def _of_listings(*names: str) -> dict[str, Column]:
    return {name: table_named("listings").columns[name] for name in names}


Listing = _row("Listing", {**table_named("listings").columns, **table_named("deals").columns})
Comparable = _row("Comparable", table_named("comparables").columns)
Rung = _row("Rung", table_named("ladder").columns)
LaterValue = _row("LaterValue", table_named("later_values").columns)
Step = _row("Step", table_named("plan").columns)
_Chosen = _row("Chosen", table_named("choose").columns)
Price = _row("Price", {name: table_named("prices").columns[name] for name in ("id", "date", "price")})
Valued = _row("Valued", _of_listings(*REQUIRED, "price") | dict(table_named("value").columns))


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
    later_values: list[LaterValue]
    plan: list[Step] = Field(description="What a private seller should ask. Only for a car with no price.")
    suggestions: list[str] = Field(description="Names that may have been meant, for an unknown model.")
    notes: list[str]


class Listings(Dated):
    total: int = Field(description="On all pages.")
    listings: list[Listing]
    notes: list[str] = Field(description="Names in the filter that no listing has, and the nearest.")


class ChosenModel(_Chosen):
    adverts: list[Listing] = Field(description="Its best few, the best buy first.")


class Choice(Dated):
    total: int = Field(description="How many models the budget buys, whatever the limit.")
    models: list[ChosenModel]
    notes: list[str]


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
_Narrowed = create_model("Narrowed", __base__=InMarket, **_texts(FILTERS))
_Filtered = create_model("Filtered", __base__=Paged, **_texts(FILTERS))
_PER_YEAR = Field(None, description="The distance driven each year. Default: the market's usual one.")


class CarQuery(_CarFields):
    """Listing fields as text, read as the form's are."""

    per_year: str | None = _PER_YEAR


class ChoiceQuery(_Narrowed):
    budget: str
    per_year: str | None = _PER_YEAR
    limit: int = Field(100, ge=1, le=LONGEST_PAGE)


class ListingsQuery(_Filtered):
    status: Status | None = None


class DealsQuery(_Filtered):
    sort: Order = "best"
    kind: Literal["all", "sound", "suspicious"] = "all"
    margin: str | None = Field(
        None, description="Only the cars that would leave a dealer this amount or share."
    )
    preparation: str | None = None
    holding_cost: str | None = None
