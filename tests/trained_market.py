"""A made-up market with history and models, trained once. Each test gets a copy of its database."""

import datetime as dt
from dataclasses import replace
from functools import cache

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

from db.connection import engine, reading, transaction
from db.derivation import derive
from db.listings import rated_listings, read_rated
from db.markets import create_market, get_market
from db.snapshots import store_snapshot
from forecourt.simulation.market import CURRENCY, UNIT, Scenario, simulate
from forecourt_app.upkeep.catching_up import derive_and_rate

NAME = "town"
SIMULATED = simulate(Scenario(stock=500, days=40, repost_share=0.3))
LAST_DAY = SIMULATED.days[-1]


def use_trained_market(new_database, monkeypatch):
    """The body of a fixture."""
    trained, url = _trained(new_database), new_database()
    name, template = (conninfo_to_dict(database)["dbname"] for database in (url, trained))
    with psycopg.connect(url, dbname="postgres", autocommit=True) as connection:
        connection.execute(f"DROP DATABASE {name}")
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
    monkeypatch.setenv("FORECOURT_DATABASE_URL", url)
    used = engine()
    yield
    used.dispose()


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
            store_snapshot(connection, market, snapshot)
        derive_and_rate(connection, NAME)


@cache
def _trained(new_database):
    from flows.retrain import retrain

    url = new_database()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FORECOURT_DATABASE_URL", url)
        with transaction() as connection:
            market = create_market(connection, NAME, CURRENCY, UNIT)
            for snapshot in SIMULATED.snapshots():
                store_snapshot(connection, market, snapshot)
            derive(connection, NAME)
        retrain(NAME)
        engine().dispose()
    return url
