import json
import os
import stat
import zipfile

import pytest

from db.connection import transaction
from db.markets import Lock, all_markets, create_market, one_at_a_time
from tests.operation.scene import command_without_room, ending, query, start
from tests.trained_market import on_offer, show

CAR = ("--make", "Toyota", "--model", "Corolla", "--year", "2018", "--mileage", "90000", "--price", "15000")


def market_names():
    with transaction() as connection:
        return [market.name for market in all_markets(connection)]


def add_market(name):
    with transaction() as connection:
        create_market(connection, name, "EUR", "km")


def rewritten(backup, **changes):
    """A copy with another manifest, and only the tables that this lists."""
    copy = backup.with_name("rewritten")
    with zipfile.ZipFile(backup) as old, zipfile.ZipFile(copy, "w") as new:
        manifest = json.loads(old.read("manifest.json")) | changes
        new.writestr("manifest.json", json.dumps(manifest))
        for table in manifest["tables"]:
            new.writestr(table, old.read(table))
    return copy


@pytest.fixture
def backup(database, cli, tmp_path):
    """It holds the market "saved". The database has since gained "later"."""
    add_market("saved")
    cli("backup", tmp_path / "backup")
    add_market("later")
    return tmp_path / "backup"


def test_a_restored_backup_gives_the_same_answers_and_takes_new_data(
    new_scene, database, databases, prefect_api, cli, tmp_path
):
    def answers():
        exports = ("listings", "prices", "snapshots", "drift", "models")
        commands = [("export", name) for name in exports] + [("value", *CAR), ("list", "searches")]
        return [cli(*asked, "--format", "json").json for asked in commands]

    new_scene(stock=120).follow(past=True)
    cli("retrain", "--reason", "tab\t, backslash \\N, ümlaut")
    cli("run")
    before = answers()
    assert all(before)
    cli("backup", tmp_path / "backup")
    assert stat.S_IMODE((tmp_path / "backup").stat().st_mode) == 0o600

    with databases.use(databases.migrated):
        cli("restore", tmp_path / "backup")
        assert answers() == before
        add_market("next")
        assert market_names() == ["lots", "next"]


def test_nothing_is_overwritten_unasked(backup, cli):
    content = backup.read_bytes()
    assert "--replace" in cli("backup", backup, fails=True).err
    assert "(later, saved): add --replace" in cli("restore", backup, fails=True).err
    assert (backup.read_bytes(), market_names()) == (content, ["later", "saved"])
    cli("restore", backup, "--replace")
    assert market_names() == ["saved"]


def test_other_tables_in_the_database_are_left_alone(backup, database, cli):
    query(database, "CREATE TABLE recipes AS SELECT 'soup'")
    cli("restore", backup, "--replace")
    assert query(database, "TABLE recipes") == [("soup",)]


@pytest.mark.parametrize(
    "damage", ["cut short", "empty", "a changed byte", "a missing table", "other columns"]
)
def test_a_damaged_backup_changes_nothing(backup, cli, damage):
    with zipfile.ZipFile(backup) as archive:
        tables = json.loads(archive.read("manifest.json"))["tables"]
    content = rewritten(backup).read_bytes()
    if damage == "a missing table":
        backup = rewritten(backup, tables={name: tables[name] for name in tables if name != "sightings"})
    elif damage == "other columns":
        backup = rewritten(backup, tables=tables | {"markets": ["id", "name"]})
    else:
        changed = content.replace(b"saved\tEUR", b"saved\tEUX")
        backup.write_bytes({"cut short": content[:-30], "empty": b"", "a changed byte": changed}[damage])
    assert "damaged or not a Forecourt backup" in cli("restore", backup, "--replace", fails=True).err
    assert market_names() == ["later", "saved"]


def test_a_backup_of_a_newer_release_is_refused(backup, cli):
    assert (
        "upgrade Forecourt" in cli("restore", rewritten(backup, revision="9999"), "--replace", fails=True).err
    )
    assert market_names() == ["later", "saved"]


def test_a_restore_does_not_pull_the_data_from_under_a_run(backup, cli):
    with one_at_a_time(Lock.CRAWL, 1):
        assert "once it has ended" in cli("restore", backup, "--replace", fails=True).err


def test_a_backup_that_cannot_be_finished_keeps_the_earlier_one(backup, prefect_api):
    content = backup.read_bytes()
    assert ending(start(command_without_room, "backup", str(backup), "--replace")) == 1
    assert (backup.read_bytes(), list(backup.parent.iterdir())) == (content, [backup])


def test_a_path_that_is_no_file_is_explained(database, cli, tmp_path):
    assert "folder that exists" in cli("backup", tmp_path / "nowhere" / "backup", fails=True).err
    assert "folder that exists" in cli("backup", tmp_path, fails=True).err
    os.mkfifo(tmp_path / "pipe")
    assert "folder that exists" in cli("backup", tmp_path / "pipe", "--replace", fails=True).err
    assert "cannot be used" in cli("restore", tmp_path / "backup", fails=True).err


def test_one_market_is_restored_beside_the_others(trained_market, databases, new_scene, cli, tmp_path):
    def answers(market):
        exports = ("listings", "prices", "snapshots", "models", "margins", "spells")
        return [cli("export", name, "--market", market, "--format", "json").json for name in exports]

    saved = answers("town")
    add_market("not wanted")
    cli("backup", tmp_path / "backup")
    with databases.use(databases.migrated):
        # Its rows take the numbers that those of the backup have.
        new_scene().follow(past=True)
        own = answers("lots")
        assert "town" in cli("restore", tmp_path / "backup", "--market", "city", fails=True).err
        cli("restore", tmp_path / "backup", "--market", "town")
        assert "--replace" in cli("restore", tmp_path / "backup", "--market", "town", fails=True).err
        cli("restore", tmp_path / "backup", "--market", "town", "--replace")
        assert market_names() == ["lots", "town"]
        assert (answers("town"), answers("lots")) == (saved, own)
        show(on_offer())
        assert len(answers("town")[2]) == len(saved[2]) + 1
