import pytest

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
