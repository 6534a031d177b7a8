import json

import pandas as pd
import pytest

from forecourt.errors import ForecourtError
from forecourt.listings.plausibility import exclusions
from forecourt.listings.record import extra_columns
from forecourt.listings.snapshot import Kind
from forecourt.listings.vocabulary import load_vocabulary
from forecourt.sources.files.cars import read_cars
from forecourt.sources.files.options import ImportOptions
from forecourt.sources.files.snapshots import read_import
from tests.made_up import resolve
from tests.shared_data import DATA, needs_data
from tests.sources.files.stated import stated

pytestmark = needs_data
FILES = DATA / "files"
EXPECTED = {
    f"{path.parent.name}/{name}": expected
    for path in sorted(DATA.glob("*files/expected.json"))
    for name, expected in json.loads(path.read_text()).items()
}


def listings_of(reading):
    return pd.concat(
        [snapshot.listings for snapshot in reading.snapshots], ignore_index=True
    ).drop_duplicates("id")


@pytest.mark.slow
@pytest.mark.parametrize("name", EXPECTED)
def test_a_real_file_gives_its_count_and_medians(name):
    expected = EXPECTED[name]
    given = dict(zip(expected["options"][::2], expected["options"][1::2], strict=True))
    constants = dict([given["--set"].split("=")]) if "--set" in given else {}
    options = ImportOptions(given["--currency"], given["--unit"], constants=constants)
    listings = listings_of(read_import([DATA / name], options))
    priced = listings.dropna(subset="price")
    # Rows with one id are one listing.
    assert 0.99 * expected["priced_rows"] <= len(priced) <= expected["priced_rows"]
    assert priced["price"].median() == pytest.approx(expected["median_price"], rel=0.001)
    if expected["median_mileage"]:
        assert priced["mileage"].median() == pytest.approx(expected["median_mileage"], rel=0.001)
    assert priced["year"].notna().mean() > 0.95
    assert priced["year"].median() == expected.get("median_year", priced["year"].median())
    for field in filter(expected.get, ("fuel", "gearbox")):
        assert priced[field].isin(load_vocabulary("words")[field]).mean() > 0.7
    for query, fewest in expected.get("rows_where", {}).items():
        assert len(resolve(listings).query(query)) >= fewest, query


def test_mileages_times_ten_are_flagged():
    reading = read_import([FILES / "tr-passat-mileage-times-ten.xlsx"], ImportOptions("TRY", "km"))
    listings = listings_of(reading)
    assert all(exclusions(listings, reading.snapshots[0].day)[listings["mileage"] > 900_000])
    assert any("mileages are impossible" in note for note in reading.reports[0].notes)


def test_a_file_without_prices_can_be_valued_but_not_imported():
    path, options = FILES / "tr-no-price.csv", ImportOptions("TRY", "km")
    with pytest.raises(ForecourtError, match="no price column"):
        read_import([path], options)
    cars = stated(read_cars(path, options))
    assert len(cars) == 891
    assert cars.loc[0, ["model", "mileage", "panel_fender_front_left"]].tolist() == [
        "Passat",
        189000,
        "changed",
    ]


def test_lakh_and_names_in_one_cell_are_read():
    car = listings_of(read_import([FILES / "in-lakh.csv"], ImportOptions("INR", "km"))).iloc[0]
    assert car[["make", "model", "price", "mileage"]].tolist() == ["Jeep", "Compass", 1_003_000, 86_226]


def test_a_benchmark_s_other_columns_are_all_extras():
    cars = stated(read_cars(DATA / "benchmarks/hu/train.csv.gz", ImportOptions("HUF", "km")))
    names = ("air_conditioning", "boot_litres", "doors", "gears", "kerb_weight", "papers")
    assert sorted(extra_columns(cars)) == [f"extra_{name}" for name in names]


@pytest.mark.parametrize("panel", ["fi-nettiauto", "lu-autoscout24"])
def test_a_panel_s_files_are_dated_and_keep_their_ids(panel):
    paths = sorted((DATA / "panels" / panel).glob("*.csv.gz"))[::40]
    snapshots = read_import(paths, ImportOptions("EUR", "km")).snapshots
    for path, snapshot in zip(paths, snapshots, strict=True):
        assert (snapshot.day.isoformat(), snapshot.kind) == (path.name[:10], Kind.FILE)
        assert snapshot.listings["id"].tolist() == pd.read_csv(path, dtype=str)["listing_id"].tolist()
