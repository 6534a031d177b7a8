"""A buyer's budget against the cars on offer."""

from dataclasses import dataclass, replace

import pandas as pd
import sqlalchemy as sa

from db.filtering import price_span, read_offered
from db.listings import read_in_order
from db.ratings import load_valuer
from forecourt.dictionary import table_named
from forecourt.display.phrases import ASKING, as_of, count, money
from forecourt.display.tables import with_notes
from forecourt.errors import ForecourtError
from forecourt.markets import MarketRow
from forecourt.sources.files.options import ImportOptions
from forecourt.sources.files.typed import read_figure
from forecourt.valuation.choosing import LOWEST_SHARE, NEEDED, best_adverts, model_choices
from forecourt.valuation.filters import CarFilter
from forecourt.valuation.later_values import later_values_note
from forecourt_app.answers.filter_names import misspelt_names

# With fewer cars of even the commonest model, the medians are those of single adverts.
FEW_CARS = 3


@dataclass(frozen=True)
class Choice:
    """What a budget buys."""

    # The filter, with the lowest and the highest price that were used.
    wanted: CarFilter
    # A row for each model up to the limit, indexed by model key. `total` counts all models.
    models: pd.DataFrame
    total: int
    # Their best adverts as rated listings, in order, with `model_key`.
    adverts: pd.DataFrame
    # The summary says what was found, or why nothing was.
    summary: str
    notes: list[str]
    # The market's date, and that the prices are asking prices. It stands apart, since a web page has its own.
    footer: list[str]

    def filter_for(self, model_key: str) -> CarFilter:
        """The filter that lists the cars behind one model's row."""
        if self.wanted.model:
            return self.wanted
        make, family = self.models.loc[model_key, ["make", "family"]]
        return replace(self.wanted, make=make if pd.notna(make) else None, model=family)

    @property
    def table(self) -> pd.DataFrame:
        links = (
            self.adverts["url"].fillna(self.adverts["key"]).groupby(self.adverts["model_key"]).agg(" ".join)
        )
        table = table_named("choose").typed(self.models.assign(best_adverts=links))
        return with_notes(table, [self.summary, *self.notes, *self.footer])


def with_budget(wanted: CarFilter, budget: object, options: ImportOptions) -> CarFilter:
    if wanted.max_price is not None:
        raise ForecourtError("The budget is the highest price: give only one of the two.")
    most = round(read_figure("price", str(budget), options, "budget"))
    if (wanted.min_price or 0) > most:
        raise ForecourtError("The lowest price is above the budget: lower it, or leave it out.")
    return replace(wanted, max_price=most)


def choose(
    connection: sa.Connection, market: MarketRow, wanted: CarFilter, per_year: float | None, limit: int | None
) -> Choice:
    """Say what a budget buys of each model. The budget is the filter's highest price."""
    if limit is not None and limit < 1:
        raise ForecourtError("Give a limit of 1 or more.")
    valuer = load_valuer(connection, market)
    model = valuer.models.price
    per_year = model.yearly_distance if per_year is None else per_year
    cheapest, dearest = price_span(connection, market, wanted)
    if wanted.min_price is None and wanted.max_price and dearest:
        # A budget that is far above every such car buys the best of them.
        top = wanted.max_price if dearest >= LOWEST_SHARE * wanted.max_price else dearest
        wanted = replace(wanted, min_price=int(LOWEST_SHARE * top))
    cars = read_offered(connection, market, wanted, NEEDED).dropna(subset="family")
    models = model_choices(cars, model, per_year)
    shown = models[:limit]
    best = best_adverts(cars[cars["model_key"].isin(shown.index)])
    adverts = read_in_order(connection, market, best.index.tolist()).assign(model_key=best)

    notes = list(wanted.notes)
    if len(models):
        summary = _what_was_found(market, wanted, len(cars), len(models))
        if models["on_offer"].max() < FEW_CARS:
            notes.append(
                "So few cars say little of what is usual: lower the lowest price, or add more searches."
            )
        if shown["value_3y"].isna().any():
            notes.append("A model has no later value where the market has too few such cars, or older ones.")
        if shown["value_3y"].notna().any():
            notes.append(later_values_note(per_year, market.unit))
    else:
        summary = _why_none(connection, market, wanted, cheapest)
    notes += valuer.price_caveats
    footer = [as_of(market.name, valuer.day, market.made_up), ASKING]
    return Choice(wanted, shown, len(models), wanted.with_distances(adverts), summary, notes, footer)


def _what_was_found(market: MarketRow, wanted: CarFilter, cars: int, models: int) -> str:
    least, most = (money(bound, market.currency) for bound in wanted.bounds("price"))
    others = replace(wanted, min_price=None, max_price=None)
    words = others.in_words(market.currency, market.unit)
    among = f" ({words.removeprefix('Any car, ')})" if others != CarFilter() else ""
    return f"From {least} to {most}: {count(cars, 'car')} of {count(models, 'model')}{among}."


def _why_none(connection: sa.Connection, market: MarketRow, wanted: CarFilter, cheapest: float | None) -> str:
    if cheapest and wanted.max_price is not None and cheapest > wanted.max_price:
        budget, least = (money(amount, market.currency) for amount in (wanted.max_price, cheapest))
        return f"{budget} buys no such car today: the cheapest asks {least}."
    widen = f"No car on offer matches ({wanted.in_words(market.currency, market.unit)}): widen the search."
    return " ".join(misspelt_names(connection, market, wanted)) or widen
