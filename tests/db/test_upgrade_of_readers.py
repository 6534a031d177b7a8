"""What release 0.9.1 read from files, as this one finds it stored."""

import datetime as dt

import pandas as pd
import pytest
import sqlalchemy as sa

from db.connection import transaction
from db.imports import store_import
from db.markets import create_market
from forecourt.listings.record import with_all_columns
from forecourt.listings.snapshot import Kind, Snapshot
from migrations.upgrade import VERSION_TABLE, revisions, upgrade

pytestmark = pytest.mark.usefixtures("database")

THEN = dt.date(2026, 3, 1)
FILE = "title,year,price,fuel\nXe Kia Rio,2018,9000,El + Bensin\nXe Kia Ceed,2019,9500,Diesel\n"
AS_READ_THEN = {"id": ["a1", "b2"], "title": ["Xe Kia Rio", "Xe Kia Ceed"], "year": [2018, 2019]}


def store_and_upgrade(**columns):
    """Stores the rows as they are, and then takes the last migration back so that it runs on them."""
    rows = with_all_columns(pd.DataFrame({"price": [9_000, 9_500], "currency": "EUR", **columns}))
    with transaction() as connection:
        market = create_market(connection, "m", "EUR", "km")
        snapshot = Snapshot(THEN, "file", "cars.csv", Kind.SAMPLE, rows, date_assumed=True)
        store_import(connection, market, "cars.csv", [snapshot])
        connection.execute(sa.text("UPDATE markets SET today = :day"), {"day": THEN})
        connection.exec_driver_sql("ALTER TABLE imports DROP conventions; ALTER TABLE snapshots DROP reading")
        connection.exec_driver_sql(f"UPDATE {VERSION_TABLE} SET version_num = '0011'")
        upgrade(connection, to="0012")
        connection.exec_driver_sql(f"UPDATE {VERSION_TABLE} SET version_num = '{revisions()[-1]}'")


def test_the_upgrade_removes_what_tells_how_to_reach_a_seller(cli):
    store_and_upgrade(
        id=["first@example.org-17", "8100007"],
        title=["Kia Rio call Firstname ***", "Kia Rio reg qzx-482"],
        trim=["first (at) ***", None],
        url=["https://cars.example/ad/8100000?seller=first@example.org", None],
    )
    exported = cli("export", "listings").rows
    assert sorted(exported["title"]) == ["Kia Rio", "Kia Rio reg ***"]
    assert exported["url"].dropna().tolist() == ["https://cars.example/ad/8100000"]
    with transaction() as connection:
        stored = str(connection.exec_driver_sql("SELECT id, url, title, trim FROM descriptions").all())
    assert "first" not in stored.lower() + exported.to_csv(header=False).lower()


def test_a_file_that_reads_better_now_takes_the_place_of_its_earlier_reading(cli, tmp_path):
    store_and_upgrade(**AS_READ_THEN)
    (tmp_path / "cars.csv").write_text(FILE)
    assert "replace 1 snapshot" in cli("import", tmp_path / "cars.csv").err
    stored = cli("export", "listings").rows.sort_values("year")
    assert stored[["make", "fuel", "first_seen"]].to_numpy().tolist() == [
        ["Kia", "hybrid", str(THEN)],
        ["Kia", "diesel", str(THEN)],
    ]
    assert "Nothing is new" in cli("import", tmp_path / "cars.csv").err


@pytest.mark.parametrize("other", [FILE.replace("9500", "8700"), FILE + "Xe Kia Soul,2020,9900,Diesel\n"])
def test_a_file_that_has_changed_or_grown_replaces_nothing(cli, tmp_path, other):
    store_and_upgrade(**AS_READ_THEN)
    (tmp_path / "cars.csv").write_text(other)
    cli("import", tmp_path / "cars.csv")
    assert len(cli("export", "snapshots").rows) == 2
