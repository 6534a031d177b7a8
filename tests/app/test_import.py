import pytest

from tests.sources.made_up_results import CARS, cards, page

pytestmark = pytest.mark.usefixtures("database")

NEW_MARKET = ("--market", "m", "--currency", "EUR")
HEADER = "id,make,model,year,mileage,price\n"


@pytest.fixture
def save(tmp_path):
    def write(name, content):
        (tmp_path / name).write_text(content)
        return tmp_path / name

    return write


def test_an_import_shows_how_it_read_each_column_and_a_dry_run_stores_nothing(cli, save):
    path = save("2026-03-01.csv", "Marke;Modell;Baujahr;Kilometerstand;Preis\nVW;Golf;2018;80.000;12.500\n")
    shown = cli("import", path, *NEW_MARKET, "--dry-run")
    assert "Kilometerstand  mileage" in shown.err
    assert shown.out == ""
    assert cli("list", "markets", "--format", "json").json == []
    cli("import", path, *NEW_MARKET)
    [listing] = cli("export", "listings", "--format", "json").json
    assert [listing[name] for name in ("make", "mileage", "price", "date")] == [
        "Volkswagen",
        80_000,
        12_500,
        "2026-03-01",
    ]


def test_a_column_map_is_remembered(cli, save):
    rows = "id,make,model,year,mileage,zz\nk7,Kia,Rio,2018,80000,{}\n"
    cli("import", save("2026-03-01.csv", rows.format(9000)), *NEW_MARKET, "--map", "zz=price")
    cli("import", save("2026-03-02.csv", rows.format(8500)))
    assert cli("export", "prices").rows["price"].tolist() == [9000, 8500]


def test_a_feeds_scale_unit_and_encoding_are_remembered_for_that_feed_alone(cli, tmp_path):
    def export(day, header, number):
        path = tmp_path / f"2026-03-0{day}.csv"
        path.write_bytes(f"{header}\nk{number},Kia,Rio,2018,1000,9000,Αθήνα\n".encode("cp1253"))
        return path

    feed, other = "id,make,model,year,mileage,price,city", "ref,brand,model,year,odometer,price,town"
    cli("import", export(1, other, 1), *NEW_MARKET)
    said = ("--scale", "mileage=10", "--unit", "mi", "--encoding", "cp1253")
    cli("import", export(2, feed, 2), *said)
    assert "as in an earlier import" in cli("import", export(3, feed, 3)).err
    cli("import", export(4, other, 4))
    cli("remove", "import", 2)
    cli("import", export(5, feed, 5))
    stored = cli("export", "listings").rows.set_index("id")
    assert stored["mileage"].to_dict() == {"k1": 1_000, "k3": 16_093, "k4": 1_000, "k5": 1_000}
    assert stored["location"]["k3"] == "Αθήνα"


def test_a_remembered_scale_that_gives_impossible_prices_is_refused(cli, save):
    cli(
        "import",
        save("2026-03-01.csv", HEADER + "a7,Kia,Rio,2018,80000,9\n"),
        *NEW_MARKET,
        "--scale",
        "price=1000",
    )
    plain = save("2026-03-02.csv", HEADER + "b8,Kia,Rio,2018,80000,9000\n")
    assert "--scale price=1 " in cli("import", plain, fails=True).err


def test_the_cars_that_a_page_set_aside_can_be_included(cli, save):
    path = save(
        "cars.html", page(f"{cards(CARS[:3])}<section><h2>Similar cars</h2>{cards(CARS[3:])}</section>")
    )
    cli("import", path, *NEW_MARKET, "--map", "set aside=include")
    assert len(cli("export", "listings").rows) == len(CARS)


def test_miles_convert_and_another_currency_is_refused(cli, save):
    cli("import", save("2026-03-01.csv", HEADER + "a7,Kia,Rio,2018,80000,9000\n"), *NEW_MARKET)
    miles = save("2026-03-02.csv", HEADER + "b8,Kia,Rio,2018,10000,9000\n")
    assert "never mixed" in cli("import", miles, "--currency", "GBP", fails=True).err
    cli("import", miles, "--unit", "mi")
    assert cli("export", "listings").rows["mileage"].tolist() == [80_000, 16_093]


def test_only_replace_loads_a_correction(cli, save):
    cli(
        "import",
        save("2026-03-01.csv", HEADER + "a7,Kia,Rio,2018,80000,900\nb8,Kia,Rio,2017,1,2\n"),
        *NEW_MARKET,
    )
    corrected = save("2026-03-01.csv", HEADER + "a7,Kia,Rio,2018,80000,9000\n")
    cli("import", corrected, "--replace")
    assert cli("export", "listings").rows["price"].tolist() == [9000]
    assert "Nothing is new" in cli("import", corrected).err
    assert len(cli("list", "imports", "--format", "csv").rows) == 1


def test_one_unreadable_file_stores_nothing_of_the_import(cli, save, tmp_path):
    good, bad = save("2026-03-01.csv", HEADER + "a7,Kia,Rio,2018,80000,9000\n"), tmp_path / "2026-03-02.xlsx"
    bad.write_bytes(b"PK\x03\x04 cut short")
    assert bad.name in cli("import", good, bad, *NEW_MARKET, fails=True).err
    assert cli("list", "markets", "--format", "json").json == []


def test_text_stays_text_in_a_spreadsheet_and_a_terminal(cli, save):
    rows = 'id,title,make,model,year,mileage,price\na7,"=HYPERLINK(1) [bold]",Kia,[red]Rio,2018,80000,9000\n'
    cli("import", save("2026-03-01.csv", rows), *NEW_MARKET)
    assert cli("export", "listings").rows["title"].item() == "'=HYPERLINK(1) [bold]"
    assert "[red]Rio" in cli("export", "listings", "--format", "table").out


def test_an_export_imports_back(cli, save):
    rows = "id,make,model,year,mileage,price,doors\na7,Kia,Rio,2018,80000,9000,5\nb8,Kia,Ceed,2020,,14000,3\n"
    cli("import", save("2026-03-01.csv", rows), *NEW_MARKET)
    exported = cli("export", "listings").out
    cli("import", save("export.csv", exported), "--market", "copy", "--currency", "EUR")
    assert cli("export", "listings", "--market", "copy").out == exported


def test_a_market_can_be_removed(cli, save):
    cli("import", save("2026-03-01.csv", HEADER + "a7,Kia,Rio,2018,80000,9000\n"), *NEW_MARKET)
    cli("remove", "market", "m", "--yes")
    assert "no market" in cli("export", "listings", fails=True).err


def test_replace_leaves_another_folders_file_of_the_same_name(cli, save, tmp_path):
    for make, model in (("Kia", "Rio"), ("Ford", "Ka")):
        (tmp_path / make).mkdir()
        cli(
            "import",
            save(f"{make}/2026-03-01.csv", f"{HEADER}{make}7,{make},{model},2018,80000,900\n"),
            *NEW_MARKET,
        )
    cli("import", save("Ford/2026-03-01.csv", HEADER + "Ford7,Ford,Ka,2018,80000,9000\n"), "--replace")
    assert cli("export", "listings").rows["price"].tolist() == [9000, 900]


@pytest.mark.parametrize("order", [1, -1])
def test_giving_an_undated_file_its_date_takes_the_assumed_one_back(cli, save, order):
    path = save("cars.csv", HEADER + "a7,Kia,Rio,2018,80000,9000\n")
    for date in [[], ["--date", "2026-03-01"]][::order]:
        cli("import", path, *NEW_MARKET, *date)
    assert cli("export", "snapshots").rows["date"].tolist() == ["2026-03-01"]


def test_a_mistaken_map_goes_with_its_import(cli, save):
    path = save("2026-03-01.csv", "id,make,model,year,mileage,price,cost\na7,Kia,Rio,2018,80000,9000,7000\n")
    cli("import", path, *NEW_MARKET, "--map", "cost=price")
    cli("remove", "import", 1)
    cli("import", path)
    assert cli("export", "listings").rows["price"].tolist() == [9000]


def test_two_dealers_who_use_the_same_stock_numbers_keep_their_own_cars(cli, save):
    north = save("north.csv", HEADER + "A101,Kia,Rio,2018,80000,9000\nA102,Kia,Ceed,2020,50000,14000\n")
    south = save("south.csv", HEADER + "A101,BMW,X3,2015,180000,15000\nA102,Ford,Ka,2012,90000,3000\n")
    cli("import", north, south, *NEW_MARKET)
    assert len(cli("export", "listings").rows) == 4


def test_an_id_that_passes_to_another_car_takes_nothing_from_the_first(cli, save):
    cli(
        "import",
        save("2026-03-01.csv", "id,make,model,year,fuel,price\na7,BMW,X3,2015,diesel,15000\n"),
        *NEW_MARKET,
    )
    cli("import", save("2026-03-02.csv", HEADER + "a7,Kia,Rio,2018,80000,9000\n"))
    assert cli("export", "listings").rows["fuel"].fillna("").tolist() == ["diesel", ""]


def test_sellers_names_and_numbers_are_not_stored(cli, save):
    names = ("ANN ARBOR", "BO DIDDLEY", "CY PRUS", "DI LEMMA")
    rows = [
        f"a{n},Kia,Rio,2018,{80000 + n},9000,{name},https://cars.example/a{n}?phone=07700900123"
        for n, name in enumerate(names)
    ]
    cli("import", save("2026-03-01.csv", "\n".join([HEADER.strip() + ",who,url", *rows])), *NEW_MARKET)
    exported = cli("export", "listings").out
    assert "https://cars.example/a0," in exported
    assert not any(private.lower() in exported.lower() for private in (*names, "07700"))
