"""The public `Market`, whose methods take and return frames."""

import datetime as dt
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from db.ratings import load_valuer
from forecourt.display.tables import with_notes
from forecourt.errors import ForecourtError
from forecourt.listings.record import Unit
from forecourt.valuation.charges import GivenCharge
from forecourt.valuation.deals import Order
from forecourt.valuation.sheet_checks import lacking_columns
from forecourt_app.answers import kept_stock
from forecourt_app.answers.adverts import FetchPolicy
from forecourt_app.answers.exports import read_day
from forecourt_app.answers.given_cars import GivenCars, GivenNumber, typed_car
from forecourt_app.answers.listing_table import listing_table
from forecourt_app.answers.questions import Questions
from forecourt_app.answers.shortlist import Entry, entry_fields
from forecourt_app.answers.training import retrain_market
from forecourt_app.answers.valuations import answer_cars, plan_table


class Market(Questions):
    """One stored market. `forecourt.open_market` and `forecourt.create_market` give it.

    Each question sees the database as of one moment, so an answer never mixes two models or days.
    A frame that it returns has, in `attrs["notes"]`, what a command would write to standard error.

    Example:
        market = forecourt.create_market("fi", currency="EUR")
        market.add(adverts)
        market.retrain()
        market.value(my_cars)[["fair_price", "low", "high", "rating"]]
    """

    @classmethod
    def create(cls, name: str, currency: str, unit: Unit | None) -> "Market":
        # The readers of files are slow to import, and most questions have no use for them.
        from forecourt_app.answers.from_python import create_market

        return cls(create_market(name, currency, unit))

    def add(
        self, cars: GivenCars, date: dt.date | str | None = None, *, replace: bool = False, **how: Any
    ) -> pd.DataFrame:
        """Store adverts and derive their history, as `forecourt import` does.

        Args:
            cars: A frame, or the path of a file or of a folder of dated files. A row needs a make, a
                model, a year, a mileage and a price. With ids, several days' frames make a history.
            date: The day on which the adverts were seen. By default, what the rows say, or else today.
            replace: Whether they correct that day's earlier adverts.
            **how: `site`, and the options of `read`, such as `mapping={"offer": "price"}`.

        Returns:
            The `snapshots` of those days.

        Example:
            market.add(pd.read_csv("monday.csv"), date="2026-07-06")
        """
        from forecourt_app.answers.from_python import add_cars

        days, notes = add_cars(self.row, cars, read_day("date", date) if date else None, replace, **how)
        return with_notes(self.snapshots(since=min(days), until=max(days)), notes)

    def retrain(self, reason: str = "by hand") -> pd.DataFrame:
        """Train new models, promote them if they are no worse, and rate every live listing.

        Args:
            reason: Stored with the new version.

        Returns:
            The new version's row of `models`.

        Example:
            market.retrain()[["version", "promoted", "typical_error"]]
        """
        retrained = retrain_market(self.name, reason)
        versions = self.models()
        return with_notes(
            versions[versions["version"] == retrained.version].reset_index(drop=True), retrained.notes
        )

    def value(self, cars: GivenCars, per_year: GivenNumber = None, **how: Any) -> pd.DataFrame:
        """Give each car its fair price, range, verdict and selling odds, as `forecourt value --file` does.

        Args:
            cars: A frame or a file's path. A row needs a model, a year and a mileage; a verdict, a price.
            per_year: The distance that they will go each year, for `value_1y` and `value_3y`.
            **how: The options of `read`.

        Returns:
            The cars as given, in their order and with their index, and the answers in further columns.

        Example:
            car = {"model": "Corolla", "year": 2020, "mileage": 90_000, "price": 21_000}
            market.value(pd.DataFrame([car]))["rating"]
        """
        return self.value_all(self.read(cars, **how), per_year).table

    def choose(
        self, budget: float | str, *, per_year: GivenNumber = None, limit: int | None = None, **only: Any
    ) -> pd.DataFrame:
        """Say what a budget buys of each model, and what such a car will lose, as `forecourt choose` does.

        Args:
            budget: The most to pay. Cars under four fifths of it are left out, unless you give `min_price`.
            per_year: As for `value`.
            limit: The most models to give. Those with most cars on offer come first.
            **only: The filters of `deals`.

        Example:
            market.choose(15_000, near="Tampere", within=50)[["family", "year", "mileage", "yearly_loss"]]
        """
        return self.find_choice(budget, only, per_year, limit).table

    def plan(self, car: Mapping[str, Any]) -> pd.DataFrame:
        """Say what a private seller should ask for a quick sale and for a patient one, and when to cut.

        Args:
            car: Its listing fields. It needs a model, a year and a mileage.

        Example:
            market.plan({"model": "Corolla", "year": 2018, "mileage": 90_000})
        """
        if not isinstance(car, Mapping):
            raise ForecourtError("Give the car as a dict, with its model, year and mileage.")
        with self.reading() as connection:
            valuer = load_valuer(connection, self.row)
            given = typed_car(connection, self.row, valuer, entry_fields(car), FetchPolicy.STORED, None)
            return plan_table(self.row, answer_cars(connection, self.row, valuer, [given]))

    def shortlist(self, cars: Sequence[Entry], per_year: GivenNumber = None) -> pd.DataFrame:
        """Rank a few cars, the best buy first.

        Args:
            cars: Each is an advert's address or id, a line such as "Toyota, Corolla, 2019, 60000, 19900", or
                a dict of listing fields.
            per_year: As for `value`.

        Example:
            market.shortlist(["A4100", "Toyota, Corolla, 2019, 60000, 19900"])[["rank", "rating"]]
        """
        return self.compare(cars, FetchPolicy.ANY_HOST, per_year=per_year).table

    def stock(
        self,
        cars: GivenCars | None = None,
        days: int | None = None,
        holding_cost: GivenCharge = None,
        keep: bool = False,
        **how: Any,
    ) -> pd.DataFrame:
        """Say which of a dealer's cars to cut, hold or raise, as `forecourt stock` does.

        Args:
            cars: As for `value`. A row may also give the car's cost and its days in stock. Leave it out
                for the kept stock.
            days: The time within which each car should go.
            holding_cost: What a car costs for each day that it stands: an amount, or a share such as "0.2%".
            keep: Whether to store the cars and those two terms, for the daily flow to review.
            **how: The options of `read`. A `mapping` is remembered for later lists.

        Example:
            market.stock("stock.xlsx", days=21)[["action", "suggested_price", "reason"]]
        """
        read = None if cars is None else self.read_stock(cars, **how)
        review = self.review(read, days, holding_cost, keep)
        lacking = lacking_columns(read.report) if read else []
        table, update = review.sheet.table, [review.update] if review.update else []
        return with_notes(table, [*update, *lacking, *table.attrs["notes"]])

    def forget_stock(self) -> bool:
        """Remove the kept stock with its costs, terms, advice and notices. Returns whether there was one."""
        with self.writing() as connection:
            return kept_stock.forget(connection, self.row)

    def trade_in(
        self,
        cars: GivenCars,
        margin: GivenCharge = None,
        preparation: GivenCharge = None,
        holding_cost: GivenCharge = None,
        **how: Any,
    ) -> pd.DataFrame:
        """Give each car's list price and the most to pay for it, as `forecourt trade-in` does.

        Args:
            cars: As for `value`, with no need of a price.
            margin: What each car must leave: an amount, or a share such as "12%".
            preparation: What it costs to make a car ready, in the same way.
            holding_cost: What it costs for each day that it stands.
            **how: The options of `read`.

        Example:
            market.trade_in(cars, margin="12%", preparation=400)[["list_price", "most_to_pay"]]
        """
        costs = self.costs(margin, preparation, holding_cost)
        return self.appraise_all(self.read(cars, **how), costs).table

    def changes(
        self,
        since: dt.date | str | None = None,
        stock: GivenCars | None = None,
        kept: bool = False,
        **only: Any,
    ) -> pd.DataFrame:
        """List the rivals' new adverts, cuts and exits, as `forecourt changes` does.

        Args:
            since: The day from which to count.
            stock: Your own cars, as for `value`. Only each one's close rivals are then listed.
            kept: Whether to do that for the kept stock.
            **only: The filters of `deals`.

        Example:
            market.changes(make="Toyota").query("change == 'cut'")
        """
        found = self.find_changes(
            since, self.filter(only), None if stock is None else self.read_stock(stock), kept=kept
        )
        return with_notes(found.table, [found.summary, *found.notes])

    def deals(
        self,
        *,
        sort: Order = "best",
        suspicious: bool | None = None,
        limit: int | None = None,
        margin: GivenCharge = None,
        preparation: GivenCharge = None,
        holding_cost: GivenCharge = None,
        **only: Any,
    ) -> pd.DataFrame:
        """List the cars on offer at a good or a great price, as `forecourt deals` does.

        Args:
            sort: An order of the command's `--sort`.
            suspicious: True for only the suspiciously low ones, and False for none. Else they come last.
            limit: The most rows to give.
            margin: Only the cars that would leave a dealer this much, by the arithmetic of `trade_in`.
            preparation: As for `trade_in`.
            holding_cost: As for `trade_in`.
            **only: The command's filters with underscores, such as `make`, `max_price` and `near`.

        Example:
            market.deals(make="Toyota", max_price=25_000, limit=10)
        """
        costs = self.costs_if_given(margin, preparation, holding_cost)
        found = self.find_deals(self.filter(only), suspicious, sort, limit, costs=costs)
        return with_notes(listing_table(found.rows.reset_index(drop=True)), found.notes)

    def table(self, name: str, /, **how: Any) -> pd.DataFrame:
        """One of the tables of `forecourt export`. Each also has a method of its name, with these options.

        Args:
            name: Such as "spells".
            **how: `since`, `until`, `as_of` and `columns`; for tables of cars, the filters of `deals`; and
                for `index` and `segments`, `by`. `segments` also takes `period`.

        Example:
            market.segments(make="Toyota", period="week", columns=["period", "model", "stock"])
        """
        with self.exporting(name, **how) as found:
            return with_notes(pd.concat(found.parts, ignore_index=True), found.notes)

    def listings(self, **how: Any) -> pd.DataFrame:
        """Every advert. Live ones have their ratings. See `table` for the options."""
        return self.table("listings", **how)

    def prices(self, **how: Any) -> pd.DataFrame:
        """Each advert's first price, and each change. See `table` for the options."""
        return self.table("prices", **how)

    def spells(self, **how: Any) -> pd.DataFrame:
        """Each car's time on the market, ready for lifelines. See `table` for the options."""
        return self.table("spells", **how)

    def panel(self, **how: Any) -> pd.DataFrame:
        """Each advert on each day. See `table` for the options."""
        return self.table("panel", **how)

    def index(self, **how: Any) -> pd.DataFrame:
        """The constant-quality price index, by week. See `table` for the options."""
        return self.table("index", **how)

    def segments(self, **how: Any) -> pd.DataFrame:
        """Each model's stock, flows and pace, by period. See `table` for the options."""
        return self.table("segments", **how)

    def depreciation(self, **how: Any) -> pd.DataFrame:
        """Each model's median first price by age, and what one and the same car would ask.

        See `table` for the options.
        """
        return self.table("depreciation", **how)

    def accuracy(self, **how: Any) -> pd.DataFrame:
        """What was said of new adverts against what happened, by week and model version.

        See `table` for the options.
        """
        return self.table("accuracy", **how)

    def snapshots(self, **how: Any) -> pd.DataFrame:
        """Each crawl, and each day of a file. See `table` for the options."""
        return self.table("snapshots", **how)

    def drift(self, **how: Any) -> pd.DataFrame:
        """Each day's measures of drift and decay. See `table` for the options."""
        return self.table("drift", **how)

    def models(self, **how: Any) -> pd.DataFrame:
        """Each model version, with its errors. See `table` for the options."""
        return self.table("models", **how)

    def advice(self, **how: Any) -> pd.DataFrame:
        """Each cut and rise that the kept stock was advised, and what came of it.

        See `table` for the options.
        """
        return self.table("advice", **how)

    def margins(self, **how: Any) -> pd.DataFrame:
        """The price level and the conformal quantiles of each version, on each day that it rated.

        Args:
            **how: `since`, `until`, `as_of` and `columns`, as for `table`.

        Example:
            market.margins(since="2026-07-01")[["date", "version", "level", "q05", "q95"]]
        """
        return self.table("margins", **how)
