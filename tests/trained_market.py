"""A made-up market with history and models, trained once for all workers. Each test gets a copy."""

import datetime as dt
from dataclasses import replace

from db.connection import reading, transaction
from db.derivation import derive
from db.listings import rated_listings, read_rated
from db.markets import create_market, get_market
from db.sightings import store_snapshots
from forecourt.simulation.market import CURRENCY, UNIT, Scenario, simulate
from forecourt_app.upkeep.catching_up import derive_and_rate

NAME = "town"
SIMULATED = simulate(Scenario(stock=500, days=40, repost_share=0.3))
LAST_DAY = SIMULATED.days[-1]


def store_and_train(simulated=SIMULATED):
    """Make the market in the database that is in use. It needs the `prefect_api` fixture."""
    from flows.retrain import retrain

    with transaction() as connection:
        market = create_market(connection, NAME, CURRENCY, UNIT)
        store_snapshots(connection, market, simulated.snapshots())
        derive(connection, NAME)
    retrain(NAME)


def on_offer():
    """The last simulated day's adverts, by id."""
    return SIMULATED.snapshot(LAST_DAY).listings.set_index("id", drop=False).rename_axis(None)


def rated():
    """The stored listings with their ratings, by id."""
    with reading() as connection:
        market = get_market(connection, NAME)
        return read_rated(connection, rated_listings(market)).set_index("id", drop=False).sort_index()


def typical_car():
    """A live, fairly priced listing of the commonest model."""
    fair = rated().query("rating == 'fair' and key == car")
    return fair[fair["model"] == fair["model"].mode()[0]].iloc[0]


def show(listings, days=1, after=1, **how):
    """The site shows these adverts on each of the next days."""
    with transaction() as connection:
        market = get_market(connection, NAME)
        for number in range(after, after + days):
            day = market.today + dt.timedelta(days=number)
            snapshot = replace(
                SIMULATED.snapshot(LAST_DAY, **how), day=day, listings=listings.reset_index(drop=True)
            )
            store_snapshots(connection, market, [snapshot])
        derive_and_rate(connection, NAME)
