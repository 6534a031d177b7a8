"""What the demo does."""

import datetime as dt

from flows.daily import daily
from forecourt import open_market
from forecourt.display.phrases import MADE_UP
from forecourt.simulation.market import CURRENCY, UNIT, Scenario, SimulatedMarket, simulate
from forecourt.simulation.site import serve
from forecourt.system import clock
from forecourt_app.answers.additions import store_made_up_past, try_search
from forecourt_app.answers.operating import stop_following
from forecourt_app.answers.training import retrain_market
from forecourt_app.cli.options import Format
from forecourt_app.cli.output import show, write
from forecourt_app.cli.value import write_valuation
from forecourt_app.messages import progress, say, say_each

MARKET = "demo"
STOCK, DAYS, SCRAPED_DAYS = 500, 40, 3
# Prices jump by this share. It is large, so that one day's new adverts, about twenty, can show it.
SHOCK = 0.15


def play() -> None:
    # The first scraped day is calm, and the shock comes on the second.
    shock_day = DAYS - SCRAPED_DAYS + 1
    scenario = Scenario(stock=STOCK, days=DAYS, last_day=clock.today(), shock_day=shock_day, shock_size=SHOCK)
    market = simulate(scenario)
    past, scraped = market.days[:-SCRAPED_DAYS], market.days[-SCRAPED_DAYS:]
    say(MADE_UP, "bold")
    with serve(market) as site:
        with progress(f"1/4 Storing {len(past)} days of the market's past in PostgreSQL."):
            search_id = _backfill(market, past, site.url)
        with progress("2/4 Training the first models."):
            # Prefect's server is still starting, and this does not wait for it.
            say_each(f"  {note}" for note in retrain_market(MARKET, "first model").notes)
        with progress(
            f"3/4 Scraping the last {len(scraped)} days. Prices jump by {SHOCK:.0%} on {scraped[1]}."
        ):
            for day in scraped:
                site.show(day)
                daily(MARKET, made_up_day=day)
    stop_following(open_market(MARKET), str(search_id))
    say("4/4 Valuing a car.")
    _show_outcome(market)


def _backfill(market: SimulatedMarket, days: tuple[dt.date, ...], url: str) -> int:
    preview = try_search(url, delay_seconds=0)
    past = (market.snapshot(day, site=preview.site, origin=url) for day in days)
    return store_made_up_past(MARKET, preview, CURRENCY, UNIT, past)


def _show_outcome(market: SimulatedMarket) -> None:
    stock = market.snapshot(market.days[-1]).listings
    common = stock[stock["model"] == stock["model"].mode()[0]].sort_values("year")
    car = common.iloc[len(common) // 2]
    fields = {name: car[name] for name in ("make", "model", "trim", "fuel", "gearbox")}
    figures = {"year": car["year"], "mileage": round(car["mileage"], -3), "price": round(car["price"], -2)}
    stored = open_market(MARKET)
    write()
    show(stored.models()[["version", "trained_through", "reason", "promoted"]], Format.TABLE)
    write()
    write_valuation(
        stored, stored.explain(fields | {name: f"{figure:.0f}" for name, figure in figures.items()})
    )
    say("Any command takes --demo to work on this data, as in `forecourt --demo deals`.")
