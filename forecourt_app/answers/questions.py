"""The questions that commands and pages put to a stored market."""

import datetime as dt
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from typing import Any, Self

import pandas as pd
import sqlalchemy as sa

from db.adverts import read_rated_adverts
from db.connection import reading, transaction
from db.filtering import page_of_listings
from db.listings import read_in_order
from db.lookups import read_listing, read_listing_history
from db.markets import get_market, lock_for_writing
from db.ratings import load_valuer
from db.stock import read_dealer, update_dealer
from forecourt.display.phrases import as_of
from forecourt.errors import ForecourtError
from forecourt.history.advert import Advert, ListingHistory
from forecourt.history.record import Status
from forecourt.listings.record import Unit
from forecourt.markets import MarketRow
from forecourt.pricing.comparables import COMPARABLES
from forecourt.sources.files.cars import CarsReading
from forecourt.sources.files.given import GivenCar
from forecourt.sources.files.options import IGNORE, ImportOptions
from forecourt.valuation.answer import Answer
from forecourt.valuation.answering import Answered
from forecourt.valuation.charges import GivenCharge
from forecourt.valuation.deals import Order
from forecourt.valuation.filters import CarFilter
from forecourt.valuation.trade_in import LEAST_MARGIN, MARGIN, NO_COST, Costs, TradeIn
from forecourt_app.answers import kept_stock
from forecourt_app.answers.adverts import FetchPolicy, stated_by
from forecourt_app.answers.changes import Changes, Stock, find_changes
from forecourt_app.answers.choosing import Choice, choose, with_budget
from forecourt_app.answers.dealer import Appraisal, Review, appraise, review_stock, terms_in
from forecourt_app.answers.deals import Deals, find_deals
from forecourt_app.answers.exports import Export, Selection, export
from forecourt_app.answers.filter_names import as_in_market, filter_notes
from forecourt_app.answers.given_cars import (
    GivenCars,
    GivenNumber,
    read_yearly_distance,
    reading_options,
    table_of_cars,
    typed_car,
)
from forecourt_app.answers.home import stored_market
from forecourt_app.answers.kept_stock_review import review_kept
from forecourt_app.answers.listing_table import listing_table
from forecourt_app.answers.sheets import Sheet
from forecourt_app.answers.shortlist import Entry, Shortlist, shortlist
from forecourt_app.answers.valuations import (
    Valuation,
    answer_cars,
    explain_car,
    read_neighbours,
    value_sheet,
)
from forecourt_app.upkeep.catching_up import catch_up_with_upgrade


class Questions:
    """A stored market's answers as records, with the evidence that a command or a page shows.

    `Market` inherits these, and turns them into frames for notebooks.
    """

    def __init__(self, market: MarketRow | str | None = None) -> None:
        """Open a market by its name, or by its row if that has just been read."""
        # The market's row, which each question reads afresh.
        self.row = market if isinstance(market, MarketRow) else stored_market(market)
        self.name, self.currency, self.unit = self.row.name, self.row.currency, self.row.unit
        self._held: sa.Connection | None = None
        if self.row.ratings_due:
            self._catch_up()

    def __repr__(self) -> str:
        return self.as_of

    @property
    def as_of(self) -> str:
        return as_of(self.name, self.row.today, self.row.made_up)

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        if self._held is not None:
            yield self._held
            return
        with reading() as connection:
            self.row = get_market(connection, self.name)
            if not self.row.ratings_due:
                yield connection
                return
        # An older release's backup has been restored since this market was opened.
        self._catch_up()
        with reading() as connection:
            yield connection

    @contextmanager
    def at_one_moment(self) -> Iterator[Self]:
        """Give a copy whose questions all see one moment of the database, such as those of one web page."""
        with self.reading() as connection:
            held = copy(self)
            held._held = connection
            yield held

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        with transaction() as connection:
            self.row = lock_for_writing(connection, self.name)
            yield connection

    @contextmanager
    def exporting(self, name: str, /, **how: Any) -> Iterator[Export]:
        """Give a table in parts. `how` has the options of `forecourt export`, as keywords such as `as_of`."""
        selection = Selection.read(name, how, self.filter)
        with self.reading() as connection:
            yield export(connection, self.row, name, selection)

    def filter(self, typed: Mapping[str, Any]) -> CarFilter:
        wanted = CarFilter.read(typed, self.currency, self.unit)
        if not (wanted.model or wanted.location or wanted.near):
            return wanted
        with self.reading() as connection:
            return as_in_market(connection, self.row, wanted)

    def find_choice(
        self, budget: GivenNumber, only: Mapping[str, Any], per_year: GivenNumber, limit: int | None
    ) -> Choice:
        wanted = with_budget(self.filter(only), budget, ImportOptions(self.currency, self.unit))
        with self.reading() as connection:
            return choose(connection, self.row, wanted, self._yearly_distance(per_year), limit)

    def find_deals(
        self,
        wanted: CarFilter,
        suspicious: bool | None,
        order: Order,
        limit: int | None,
        page: int = 1,
        costs: Costs | None = None,
    ) -> Deals[pd.DataFrame]:
        """Return a page of `limit` deals, or all of them. `suspicious` is as for `deals`."""
        with self.reading() as connection:
            found = find_deals(
                connection, self.row, read_in_order, wanted, suspicious, order, limit, page, costs
            )
        rows = found.rows if found.resale is None else found.rows.join(found.resale)
        return replace(found, rows=wanted.with_distances(rows))

    def page_of_deals(
        self, wanted: CarFilter, suspicious: bool, order: Order, limit: int, page: int, costs: Costs | None
    ) -> Deals[list[Advert]]:
        """Return a page of deals as records, which is quicker than a frame for the few on a web page."""
        with self.reading() as connection:
            return find_deals(
                connection, self.row, read_rated_adverts, wanted, suspicious, order, limit, page, costs
            )

    def page_of_listings(
        self, wanted: CarFilter, status: Status | None, limit: int, page: int
    ) -> tuple[pd.DataFrame, int, list[str]]:
        """Return a page of rated listings in a fixed order, how many match, and notes on the filter."""
        with self.reading() as connection:
            rows, total = page_of_listings(connection, self.row, wanted, status, (page - 1) * limit, limit)
            notes = filter_notes(connection, self.row, wanted, total > 0)
        return wanted.with_distances(rows), total, notes

    def caveats(self) -> list[str]:
        """What holds for every answer in this market today."""
        with self.reading() as connection:
            return load_valuer(connection, self.row).caveats

    def find_changes(
        self,
        since: dt.date | str | None,
        wanted: CarFilter,
        stock: CarsReading | None,
        limit: int | None = None,
        kept: bool = False,
    ) -> Changes:
        if stock and kept:
            raise ForecourtError("Give either a stock list or the kept stock, not both.")
        with self.reading() as connection:
            own = None
            if stock:
                own = Stock(
                    self._answer(connection, stock.cars), [car.stated.get("id") for car in stock.cars]
                )
            elif kept:
                cars, numbers = kept_stock.kept_as_given(connection, self.row)
                own = Stock(self._answer(connection, cars), numbers)
            return find_changes(connection, self.row, since, wanted, own, limit)

    def costs_if_given(self, *charges: GivenCharge) -> Costs | None:
        """Read the margin, preparation and holding cost, or return None if none of them is given."""
        return self.costs(*charges) if any(charge not in (None, "") for charge in charges) else None

    def costs(self, margin: GivenCharge, preparation: GivenCharge, holding_cost: GivenCharge) -> Costs:
        options = ImportOptions(self.currency, self.unit)
        return Costs(
            MARGIN.replaced_by(margin, "margin", options, LEAST_MARGIN),
            NO_COST.replaced_by(preparation, "preparation cost", options),
            NO_COST.replaced_by(holding_cost, "holding cost", options),
        )

    def read(
        self,
        cars: GivenCars,
        mapping: Mapping[str, str] | None = None,
        constants: Mapping[str, str] | None = None,
        unit: Unit | None = None,
        scales: Mapping[str, float] | None = None,
        encoding: str | None = None,
    ) -> CarsReading:
        """Read a frame or a file in this market's terms. The methods that take cars pass these options on.

        Args:
            mapping: The field of each column whose name does not say it, as in `{"offer": "price"}`.
            constants: A value for every row, as in `{"fuel": "hybrid"}`.
            unit: That of the mileages, where it is not the market's.
            scales: A factor for the prices or the mileages, as in `{"price": 1000}`.
            encoding: That of a text file.
        """
        return table_of_cars(cars, self._reading_options(mapping, constants, unit, scales, encoding))

    def read_stock(self, cars: GivenCars, **how: Any) -> CarsReading:
        """Read a stock list with the dealer's remembered column choices, and remember any new `mapping`."""
        options = self._reading_options(**how)
        with self.reading() as connection:
            remembered = read_dealer(connection, self.row).column_map
        read = table_of_cars(
            cars, replace(options, remembered_mapping={**options.remembered_mapping, **remembered})
        )
        if options.mapping:
            # A field has one column, so an earlier choice for it gives way.
            fields = set(options.mapping.values()) - {IGNORE}
            others = {column: field for column, field in remembered.items() if field not in fields}
            with transaction() as connection:
                update_dealer(connection, self.row, column_map=others | dict(options.mapping))
        return read

    def value_all(self, read: CarsReading, per_year: GivenNumber = None) -> Sheet[Answer]:
        with self.reading() as connection:
            return value_sheet(
                connection, self.row, load_valuer(connection, self.row), read, self._yearly_distance(per_year)
            )

    def review(
        self, read: CarsReading | None, days: int | None, holding_cost: GivenCharge, keep: bool = False
    ) -> Review:
        """Advise on a list, or on the kept stock if `read` is None. `keep` stores the list and terms."""
        if read and not keep:
            with self.reading() as connection:
                valuer, dealer = load_valuer(connection, self.row), read_dealer(connection, self.row)
                cost = dealer.holding_cost if holding_cost in (None, "") else holding_cost
                terms = terms_in(self.row, valuer, dealer.days if days is None else days, cost)
                return Review(review_stock(connection, self.row, valuer, read, terms))
        if not keep and (days, holding_cost) != (None, None):
            raise ForecourtError(
                "The kept stock has its own target and holding cost: add --keep to change them."
            )
        with self.writing() as connection:
            kept_stock.keep_terms(connection, self.row, days, holding_cost)
            update = kept_stock.keep_list(connection, self.row, read.cars) if read else None
            return replace(review_kept(connection, self.row), update=update)

    def appraise_all(self, read: CarsReading, costs: Costs) -> Sheet[TradeIn]:
        with self.reading() as connection:
            return appraise(self.row, self._answer(connection, read.cars), costs, read.table, read.report)

    def appraise_typed(self, typed: Mapping[str, str], costs: Costs, unit: Unit | None = None) -> Appraisal:
        """Value one typed car as a trade-in, and add its comparables."""
        with self.reading() as connection:
            valuer = load_valuer(connection, self.row)
            given = typed_car(connection, self.row, valuer, typed, FetchPolicy.STORED, unit)
            answered = answer_cars(connection, self.row, valuer, [given])
            comparables = read_neighbours(connection, self.row, answered)[:COMPARABLES]
        cells = pd.DataFrame([{**given.of_advert, **typed}])
        sheet = appraise(self.row, answered, costs, cells, None)
        return Appraisal(sheet, comparables, valuer.suggestions(answered.answers[0].car))

    def explain(
        self,
        typed: Mapping[str, str],
        policy: FetchPolicy = FetchPolicy.STORED,
        unit: Unit | None = None,
        per_year: GivenNumber = None,
    ) -> Valuation:
        """Value one typed car, and add its comparables, price effects and price ladder."""
        with self.reading() as connection:
            valuer = load_valuer(connection, self.row)
            given = typed_car(connection, self.row, valuer, typed, policy, unit)
            return explain_car(connection, self.row, valuer, given, self._yearly_distance(per_year, unit))

    def compare(
        self,
        cars: Sequence[Entry],
        policy: FetchPolicy,
        unit: Unit | None = None,
        per_year: GivenNumber = None,
    ) -> Shortlist:
        distance = self._yearly_distance(per_year, unit)
        with self.reading() as connection:
            valuer = load_valuer(connection, self.row)
            return shortlist(
                self.row,
                cars,
                read=lambda typed: typed_car(connection, self.row, valuer, typed, policy, unit),
                value=lambda given: answer_cars(connection, self.row, valuer, given, per_year=distance),
            )

    def listing(self, id: str, site: str | None) -> tuple[Advert, ListingHistory]:
        """One stored advert, with its car's history."""
        with self.reading() as connection:
            advert = read_listing(connection, self.row, id, site)
            return advert, read_listing_history(connection, self.row, advert)

    def explain_listing(self, advert: Advert, per_year: GivenNumber = None) -> Valuation:
        with self.reading() as connection:
            given = GivenCar({}, of_advert=stated_by(advert))
            return explain_car(
                connection,
                self.row,
                load_valuer(connection, self.row),
                given,
                self._yearly_distance(per_year),
            )

    def history_of(self, advert: Advert) -> ListingHistory:
        with self.reading() as connection:
            return read_listing_history(connection, self.row, advert)

    def rated(self, adverts: Sequence[Advert]) -> pd.DataFrame:
        """Return those adverts as a frame, with the columns of `listings`."""
        with self.reading() as connection:
            return listing_table(read_in_order(connection, self.row, [advert.number for advert in adverts]))

    def _reading_options(
        self,
        mapping: Mapping[str, str] | None = None,
        constants: Mapping[str, str] | None = None,
        unit: Unit | None = None,
        scales: Mapping[str, float] | None = None,
        encoding: str | None = None,
    ) -> ImportOptions:
        with self.reading() as connection:
            options = reading_options(self.row, load_valuer(connection, self.row), unit)
        texts = {name: str(value) for name, value in (constants or {}).items()}
        return replace(
            options, mapping=mapping or {}, constants=texts, scales=scales or {}, encoding=encoding
        )

    def _yearly_distance(self, given: GivenNumber, unit: Unit | None = None) -> float | None:
        return read_yearly_distance(given, ImportOptions(self.currency, self.unit, unit))

    def _catch_up(self) -> None:
        with transaction() as connection:
            self.row = catch_up_with_upgrade(connection, self.name)

    def _answer(self, connection: sa.Connection, cars: Sequence[GivenCar]) -> Answered:
        return answer_cars(connection, self.row, load_valuer(connection, self.row), cars)
