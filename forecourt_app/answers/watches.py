"""Starting, previewing and listing watches."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
import sqlalchemy as sa

from db.adverts import read_rated_adverts
from db.filtering import best_offered
from db.listings import read_in_order
from db.lookups import read_listing
from db.notices import Notice, last_digests
from db.places import with_area
from db.watches import Watch, add_watch, get_watch, read_marks, read_news, read_watches, remove_watch
from forecourt.display.phrases import car_name
from forecourt.errors import ForecourtError
from forecourt.markets import MarketRow
from forecourt.valuation.filters import CarFilter
from forecourt_app.answers.adverts import stored_advert
from forecourt_app.answers.filter_names import filter_notes, misspelt_names
from forecourt_app.answers.market import Market
from forecourt_app.upkeep.notifying import targets

COLUMNS = ("number", "watching", "cars", "since", "site", "id", "key")
NO_TARGET = "No digest is sent until the Schedule page, or FORECOURT_NOTIFY, has an address to send it to."
NOT_SAVED = "The watch was not saved; `forecourt watch add --anyway` waits for such a car."


@dataclass(frozen=True)
class Preview:
    # Rated listings, the best buy first.
    cars: pd.DataFrame
    total: int
    # Why there are none, where a name is at fault.
    notes: list[str]


def find_watch(market: Market, what: CarFilter | int) -> Watch | None:
    with market.reading() as connection:
        return next((w for w in read_watches(connection, market.row) if what in (w.filter, w.listing)), None)


def start_watch(
    market: Market, what: CarFilter | str, site: str | None = None, anyway: bool = False
) -> Watch:
    """Start a watch on a filter, or on a stored advert's address or id. Starting it twice changes nothing.

    A filter with a name that no listing has is refused, unless it is wanted `anyway`.
    """
    with market.writing() as connection:
        market.row.require_today()
        target = what if isinstance(what, CarFilter) else _number_of(connection, market.row, what, site)
        if (
            isinstance(what, CarFilter)
            and not anyway
            and (faults := misspelt_names(connection, market.row, what))
        ):
            raise ForecourtError(f"{' '.join(faults)} {NOT_SAVED}")
        return find_watch(market, target) or add_watch(connection, market.row, target)


def preview_watch(market: Market, what: CarFilter | int, limit: int | None) -> Preview:
    """The cars that a filter, or the watch of that number, matches today."""
    with market.reading() as connection:
        if isinstance(what, int):
            watch = get_watch(connection, market.row, what)
            if watch.filter is None:
                cars = read_in_order(connection, market.row, [watch.listing or 0])
                return Preview(cars, len(cars), [])
            what = with_area(connection, market.row, watch.filter)
        cars, total = best_offered(connection, market.row, what, limit)
        return Preview(
            what.with_distances(cars),
            total,
            filter_notes(connection, market.row, what, total > 0),
        )


def stop_watch(market: Market, number: int) -> None:
    with market.writing() as connection:
        remove_watch(connection, market.row, number)


def list_watches(market: Market) -> list[dict[str, Any]]:
    """Return a row for each watch, with COLUMNS and `filter`."""
    with market.reading() as connection:
        watches, rows = read_watches(connection, market.row), []
        watched = [watch.listing for watch in watches if watch.listing]
        adverts = {advert.number: advert for advert in read_rated_adverts(connection, market.row, watched)}
        counts = [int((~read_marks(connection, watch)["gone"]).sum()) for watch in watches]
        troubles = [_trouble(connection, market.row, watch.filter) for watch in watches]
    for watch, cars, trouble in zip(watches, counts, troubles, strict=True):
        row: dict[str, Any] = dict.fromkeys([*COLUMNS, "filter"])
        row |= {"number": watch.number, "cars": cars, "since": watch.added_at.astimezone().date()}
        if wanted := watch.filter:
            row |= {
                "watching": wanted.in_words(market.currency, market.unit) + trouble,
                "filter": wanted.stated(),
            }
        elif advert := adverts.get(watch.listing or 0):
            row |= {"watching": car_name(advert), **{name: advert[name] for name in ("site", "id", "key")}}
        else:
            row["watching"] = "A listing that is no longer stored"
        rows.append(row)
    return rows


def _trouble(connection: sa.Connection, market: MarketRow, wanted: CarFilter | None) -> str:
    try:
        if wanted:
            with_area(connection, market, wanted)
    except ForecourtError as error:
        return f". It finds no new cars. {error}"
    return ""


def waiting_news(market: Market) -> pd.DataFrame:
    """What a digest would say now. Looking does not count as being told."""
    with market.reading() as connection:
        return read_news(connection, market.row)[0]


def told_news(market: Market, digests: int = 1) -> list[Notice]:
    """The last digests, whole, the newest first."""
    with market.reading() as connection:
        return last_digests(connection, market.row, digests)


def delivery_notes() -> list[str]:
    return [] if targets() else [NO_TARGET]


def _number_of(connection: sa.Connection, market: MarketRow, url_or_id: str, site: str | None) -> int:
    if site or "://" not in url_or_id:
        return read_listing(connection, market, url_or_id, site).number
    if (found := stored_advert(connection, market, url_or_id)) is None:
        raise ForecourtError(
            f"Market {market.name} has not seen this advert: `forecourt add` a search that shows it."
        )
    return found.number
