import datetime as dt
import json

import pytest

from forecourt.errors import ForecourtError
from forecourt.listings.snapshot import Kind
from forecourt.sources.files.snapshots import read_import

HEADER = "id,model,year,mileage,price\n"
CARS = ["Rio,2019,60000,9000", "Ceed,2020,41000,14000", "Niro,2021,33000,21000"]
STOCK = HEADER + "".join(f"a{n},{car}\n" for n, car in enumerate(CARS))


def numbered(cars):
    return HEADER + "".join(f"{n},{car}\n" for n, car in enumerate(cars, 1))


def days(reading):
    return [snapshot.day.isoformat() for snapshot in reading.snapshots]


@pytest.mark.parametrize(
    "name",
    [
        "2026-05-16.csv",
        "cars_20260516_0930.csv",
        "16.05.2026.csv",
        "16 May 2026.csv",
        "2026-05-16/a.csv",
        "2026/05/16/a.csv",
    ],
)
def test_a_name_dates_its_file(save, options, name):
    (snapshot,) = read_import([save(STOCK, name)], options()).snapshots
    assert (snapshot.day, snapshot.kind, snapshot.date_assumed) == (dt.date(2026, 5, 16), Kind.FILE, False)


def test_an_undated_file_is_a_sample_of_today(save, options):
    reading = read_import([save(STOCK)], options())
    assert (days(reading), reading.snapshots[0].kind) == (["2026-06-01"], Kind.SAMPLE)
    assert reading.snapshots[0].date_assumed
    assert "2026-06-01 is assumed" in reading.reports[0].notes[-1]


def test_a_folder_is_read_by_day_up_to_a_day_without_its_clutter(save, options, tmp_path):
    for name in ("b/2026-05-01.csv", "a/2026-05-02.csv", "2026-05-03.csv"):
        save(STOCK, name)
    for name in ("SOURCE.md", ".hidden.csv", "~$cars.xlsx"):
        save("junk", name)
    assert days(read_import([tmp_path], options(until=dt.date(2026, 5, 2)))) == ["2026-05-01", "2026-05-02"]


def test_a_date_column_splits_a_file_unless_the_date_is_given(save, options):
    path = save(
        "id,model,price,scraped_at\na,Rio,9000,13/05/2026 08:00\na,Rio,8800,01/06/2026 08:10\nb,Rio,1,?x\n"
    )
    reading = read_import([path], options())
    assert days(reading) == ["2026-05-13", "2026-06-01"]
    assert [note.row for note in reading.reports[0].set_aside] == [4]
    assert days(read_import([path], options(date=dt.date(2026, 1, 1)))) == ["2026-01-01"]


def test_a_first_sighting_is_neither_the_day_nor_a_posting_date(save, options):
    path = save("id,model,price,date_first_seen\na,Rio,9000,2026-01-05\n", "2026-05-16.csv")
    reading = read_import([path], options())
    assert days(reading) == ["2026-05-16"]
    assert reading.snapshots[0].listings["posted"].isna().all()


def test_a_plain_date_in_daily_files_can_be_the_advert_s_own(save, options):
    paths = [save("id,model,price,date\na,Rio,9000,2026-01-05\n", f"2026-05-{day}.csv") for day in (16, 17)]
    reading = read_import(paths, options())
    assert days(reading) == ["2026-05-16", "2026-05-17"]
    assert reading.snapshots[0].listings["posted"][0].date() == dt.date(2026, 1, 5)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (STOCK, "2026-06-02.csv", "in the future"),
        ("model,price,date\nRio,9000,2027-01-01\n", "cars.csv", "in the future"),
        ("model,price,date\nRio,9000,01/02/2026\n", "cars.csv", "day first or month first"),
    ],
)
def test_a_future_or_ambiguous_day_is_refused(imported, content, name, message):
    with pytest.raises(ForecourtError, match=message):
        imported(content, name)


def test_row_numbers_are_not_ids(save, options):
    paths = [save(numbered(CARS), "2026-05-01.csv"), save(numbered(CARS[1:]), "2026-05-02.csv")]
    first, second = read_import(paths, options()).snapshots
    assert (first.kind, second.kind) == (Kind.SAMPLE, Kind.SAMPLE)
    assert first.listings["id"].tolist()[1:] == second.listings["id"].tolist()


def test_numbers_that_keep_naming_the_same_cars_are_ids(save, options):
    paths = [save(numbered(CARS[:2]), "2026-05-01.csv"), save(numbered(CARS), "2026-05-02.csv")]
    last = read_import(paths, options()).snapshots[-1]
    assert (last.kind, last.listings["id"].tolist()) == (Kind.FILE, ["1", "2", "3"])


def test_the_advert_s_id_leads_and_its_address_stands_in(imported):
    content = "id,listing_id,url,model,price\n7,Kopyalandı 324,,Rio,1\n9,,https://example.org/5#top,Rio,\n"
    assert imported(content)[0]["id"].tolist() == ["324", "https://example.org/5"]


def test_a_vin_or_plate_is_never_stored_even_as_the_id(imported):
    content = "Reg,url,model,price\nAB12CDE,https://example.org/WVWZZZ1KZAW123456,Golf,9000\n"
    for mapping in ({}, {"Reg": "id"}):
        stored = imported(content, mapping=mapping)[0].to_csv()
        assert "AB12CDE" not in stored
        assert "WVWZZZ" not in stored


def test_rows_marked_inactive_are_not_sightings(imported):
    listings, report = imported("id,model,price,is_active\na,Rio,9000,1\nb,Rio,8000,0\n")
    assert listings["id"].tolist() == ["a"]
    assert report.set_aside[0].reason == "marked as no longer listed"


def test_a_saved_page_is_a_sample_of_its_site(save, options, tmp_path):
    car = {
        "@context": "https://schema.org",
        "@type": "Car",
        "url": "https://dealer.example/cars/123456",
        "brand": "VW",
        "model": "Golf",
        "vehicleModelDate": "2019",
        "offers": {"price": 15000, "priceCurrency": "EUR"},
    }
    save(f'<html><script type="application/ld+json">{json.dumps(car)}</script></html>', "Golf.html")
    save("<html>an advertisement</html>", "Golf_files/frame.html")
    (snapshot,) = read_import([tmp_path], options()).snapshots
    assert (snapshot.kind, snapshot.site) == (Kind.SAMPLE, "dealer.example")
    assert snapshot.listings.loc[0, ["make", "price"]].tolist() == ["Volkswagen", 15000]


def test_a_missing_path_or_empty_folder_is_refused(options, tmp_path):
    for path, message in ((tmp_path / "absent.csv", "no file or folder"), (tmp_path, "holds no")):
        with pytest.raises(ForecourtError, match=message):
            read_import([path], options())
