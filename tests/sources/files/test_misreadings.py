import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forecourt.display.tables import rows
from forecourt.errors import ForecourtError
from forecourt.sources.files.cars import read_cars, read_frame
from forecourt.sources.files.delimited import read_delimited
from forecourt.sources.files.options import ImportOptions
from forecourt.sources.files.snapshots import read_import
from tests.sources.files.stated import stated
from tests.sources.files.test_fields import known, table


@pytest.mark.parametrize(
    ("header", "cells", "field", "values"),
    [
        ("DriveType", ["Automatic", "Manual"], "gearbox", ["automatic", "manual"]),
        ("Transmission", ["FWD", "AWD"], "drive", ["front_wheel", "all_wheel"]),
        ("model", ["2015", "2011", "2019"], "year", [2015, 2011, 2019]),
        ("zz", ["2015", "2011", "2019", "2004", "2020"], "year", [2015, 2011, 2019, 2004, 2020]),
        ("zz", ["45 000 km", "98 000 km"], "mileage", [45_000, 98_000]),
        ("zz", ["450 km", "380 km"], "mileage", [None, None]),
        (
            "price",
            ["18´900", "9000 ono", "€7,500 great car", "8.900 VB"],
            "price",
            [18_900, 9000, 7500, 8900],
        ),
        ("price", ["9000 qq"] * 5, "price", [9000] * 5),
        ("km", ["approx. 45000", "45,000 miles (72,420 km)", "Km 9000"], "mileage", [45_000, 72_420, 9000]),
        ("engine", ["1 800", "1800.0", "1.8e+03", "1.8"], "engine_cc", [1800] * 4),
        ("year", ["2019"] * 9 + ["40380"], "year", [2019] * 9 + [None]),
        ("fuel", ["El + Bensin", "Gas/Electric", "Diesel/El"], "fuel", ["hybrid", "hybrid", "diesel_hybrid"]),
        ("fuel", ["Zz + Bensin", "Petrol (E10)"], "fuel", ["zz + bensin", "petrol"]),
        ("engine", ["Dầu 2.2 L", "Xăng 1.5 L"], "fuel", ["diesel", "petrol"]),
        ("zz", ["2015-03", "2011", "2019-12", "2004", "2020"], "year", [2015, 2011, 2019, 2004, 2020]),
        ("fuel", ["Nafta", "Benzín"], "fuel", ["diesel", "petrol"]),
        ("fuel", ["Nafta", "Diesel"], "fuel", ["diesel", "diesel"]),
        ("warranty", ["Parts only", "Full"], "flags", [None, None]),
        (
            "title_status",
            ["clean", "salvage", "parts only", "rebuilt"],
            "flags",
            [None, "damaged", "for_parts", None],
        ),
        ("title", ["2009 Kia Rio salvage title", "Kia Rio, no salvage title"], "flags", ["damaged", None]),
        ("description", ["Битый", "не битый"], "flags", ["damaged", None]),
        ("status", ["active", "Removed", "expired"], "flags", [None, "taken_down", "taken_down"]),
        ("Stav", ["Ojeté", "Odstraněno"], "flags", [None, "taken_down"]),
        ("Stav", ["Ojeté", "Odstraněno"], "condition", ["used", None]),
        ("warranty", ["valid", "expired"], "flags", [None, None]),
    ],
)
def test_cells_are_read_for_what_they_say(imported, header, cells, field, values):
    assert known(imported(table(header, cells))[0][field]) == values


@pytest.mark.parametrize(
    ("field", "cells"),
    [
        ("price", ["4 Grade", "€18. 900", "18_900", "45000 km", "1600 cc", "2019-05-01", "5 - 7 Lakh"]),
        ("mileage", ["1 owner", "2.0 TDI", "28.xxx km", "12, 500", "2019, 45000 km", "150 hp"]),
        ("year", ["1998 cc", "12 km", "2000 €"]),
    ],
)
def test_a_cell_is_read_whole_or_reported(imported, field, cells):
    listings, report = imported(table(field, ["2015", *cells]))
    assert known(listings[field]) == [2015] + [None] * len(cells)
    assert len(report.unreadable) == len(cells)


def test_an_engine_s_size_in_a_title_is_no_year(imported):
    years = {
        "Kia Rio 1998 cm³": None,
        "Kia Rio 2000 CRDi": None,
        "Kia Rio 2048": None,
        "Kia Rio 2000 2012": 2012,
        "Kia Rio 1968 ccm 2016": 2016,
        "2019 Kia Rio LE": 2019,
        "Kia Rio 1998": 1998,
    }
    assert known(imported(table("title", list(years)))[0]["year"]) == list(years.values())


@pytest.mark.parametrize("header", ["Částka (€)", "dealer_price_eur", "zz"])
def test_plausible_prices_under_an_unknown_name_are_the_price(imported, header):
    years = pd.Series(range(2008, 2024))
    prices = (years - 2006) * 1_150
    others = {"new_price": prices * 3, "weight": (years - 1900) * 10, "yy": (2025 - years) * 12_000}
    listings, _ = imported(pd.DataFrame({"model": "Rio", "year": years, header: prices, **others}).to_csv())
    assert listings["price"].tolist() == prices.tolist()


def test_of_two_possible_prices_neither_is_guessed(imported):
    with pytest.raises(ForecourtError, match="no price column"):
        imported("model,year,aa (€),bb (€)\nRio,2019,9000,8000\n")


def test_words_among_stock_numbers_are_no_ids(imported):
    listings, _ = imported(
        "Stock no,model,price\nA71,Rio,1000\nA72,Rio,2000\nA75,Rio,2500\n"
        "In transit,Rio,3000\nIn transit,Ka,4000\n"
    )
    assert listings["id"].nunique() == 5
    assert listings["id"].tolist()[:3] == ["A71", "A72", "A75"]


@pytest.mark.parametrize(("header", "ids"), [("Stock no", ["1", "2", "3"]), ("id", [None] * 3)])
def test_a_dealer_s_own_numbers_are_kept_even_if_they_count_the_rows(save, options, header, ids):
    read = read_cars(save(table(header, [1, 2, 3])), options())
    assert known(stated(read)["id"]) == ids
    assert read.report.columns[-1].field == (ids[0] and "id")


FINNISH = "model,price,location\nRio,9000,Jyväskylä\nKa,8000,Hämeenlinna\n"


def test_a_file_that_is_not_utf_8_says_how_it_was_read_and_an_encoding_can_be_given(imported):
    content = FINNISH.encode() + b"Ka,7000,Pori\x92\n"
    assert "give --encoding" in imported(content)[1].notes[0]
    listings, report = imported(content, encoding="UTF8")
    assert listings["location"][0] == "Jyväskylä"
    assert "1 in all" in report.notes[0]


@pytest.mark.parametrize(
    ("town", "encoding", "given"),
    [
        ("Jyväskylä", "utf-8", {}),
        ("Jyväskylä", "cp1252", {}),
        ("東京都", "cp932", {"currency": "JPY"}),
        ("Αθήνα", "cp1253", {"encoding": "cp1253"}),
    ],
)
def test_the_encoding_is_reported(imported, town, encoding, given):
    listings, report = imported(f"model,price,location\nRio,90000,{town}\n".encode(encoding), **given)
    assert (listings["location"][0], report.encoding) == (town, encoding)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"encoding": "klingon"}, "no encoding"),
        ({"scales": {"year": 10}}, "year"),
        ({"scales": {"price": 0}}, "positive"),
    ],
)
def test_a_wrong_encoding_or_scale_is_refused(imported, given, message):
    with pytest.raises(ForecourtError, match=message):
        imported((FINNISH * 9).encode("cp1252"), **given)


def test_nafta_is_petrol_beside_diesel_in_dollars(imported):
    assert known(imported(table("fuel", ["Nafta", "Diésel"]), currency="USD")[0]["fuel"]) == [
        "petrol",
        "diesel",
    ]


def test_a_code_pages_letters_that_look_like_utf8_by_chance_are_read(imported):
    content = table("colour", ["ŻÓŁTY"] * 8).encode("cp1250")
    assert set(imported(content, currency="PLN")[0]["colour"]) == {"yellow"}


@pytest.mark.parametrize(
    ("make", "title", "read"),
    [
        ("Ford", "2018 Fiesta", ["Fiesta", None, 2018]),
        ("Ford", "2016 (66) Focus Titanium", ["Focus", "Titanium", 2016]),
        ("Ford", "Ford Fiesta 2018 Zetec", ["Fiesta", "Zetec", 2018]),
        ("Peugeot", "2008 Peugeot 207 SW", ["207", "SW", 2008]),
        ("Peugeot", "2008 Allure", ["2008", "Allure", None]),
    ],
)
def test_a_title_s_year_is_neither_its_model_nor_its_trim(make, title, read):
    cars = stated(read_frame(pd.DataFrame({"make": [make], "title": [title]}), ImportOptions("EUR", "km")))
    assert list(rows(cars[["model", "trim", "year"]])[0].values()) == read


def test_a_model_that_looks_like_a_year_keeps_its_trim():
    given = pd.DataFrame({"make": ["BMW"], "model": ["2002"], "title": ["2002 Tii"]})
    [car] = rows(stated(read_frame(given, ImportOptions("EUR", "km"))))
    assert (car["model"], car["trim"], car["year"]) == ("2002", "Tii", None)


def test_a_column_of_unknown_or_partly_known_words_is_reported(imported):
    _, report = imported(table("fuel", ["Petrol"] * 5 + ["Zorp"] * 3 + ["Diesel zing"] * 2))
    [note] = [note for note in report.notes if "'fuel'" in note]
    assert "50%" in note
    assert "'Zorp' (read as no known word), 'Diesel zing' (read as diesel)" in note


@pytest.mark.parametrize("placeholder", ["no information", "情報なし", "see below"])
def test_a_placeholder_gives_way_to_a_column_that_names_the_cars(imported, placeholder):
    content = f"make,model,model name,price\nKia,{placeholder},Rio,9000\nKia,{placeholder},Ceed,9500\n"
    assert imported(content)[0]["model"].tolist() == ["Rio", "Ceed"]


@pytest.mark.parametrize(
    ("content", "currency", "prices"),
    [
        ("price\nUS$ 9.000\n$ 12.000.000\n", "USD", [9_000, None]),
        ("price\nUS$ 9.000\n$ 12.000.000\n", "ARS", [None, 12_000_000]),
        ("price\nUS$ 9.000\n$ 12.000\n", "USD", [9_000, 12_000]),
        ("price,currency\n9000,USD\n9500,$\n", "USD", [9_000, 9_500]),
        ("price,currency\n9000,U$S\n12000000,$\n", "USD", [9_000, None]),
        ("price,Price US$\nUS$ 9.000,9000\n$ 12.000.000,10000\n", "USD", [9_000, 10_000]),
    ],
)
def test_a_sign_is_judged_with_its_whole_column(imported, content, currency, prices):
    lines = content.splitlines()
    named = "\n".join([f"model,{lines[0]}", *(f"Rio,{line}" for line in lines[1:])])
    assert known(imported(named, currency=currency)[0]["price"]) == prices


def test_cells_rescue_the_address_the_day_the_mileage_and_the_price(save, options):
    years = range(2008, 2020)
    rows = (
        f"Kia Rio,{year},https://cars.example/ad/{810_000 + year},https://cars.example/s,2026-05-30,"
        f"{(2021 - year) * 13_011},{(year - 2005) * 9_500} Dirhams"
        for year in years
    )
    path = save("\n".join(["title,year,za,zb,zc,zd,ze", *rows]))
    [snapshot] = read_import([path], options(currency="MAD")).snapshots
    first = snapshot.listings.iloc[0]
    assert (snapshot.kind, str(snapshot.day)) == ("file", "2026-05-30")
    assert (first["id"], first["mileage"], first["price"]) == (
        "https://cars.example/ad/812008",
        169_143,
        28_500,
    )


def test_dates_that_differ_from_car_to_car_are_not_the_day(save, options):
    rows = (f"a{day},Rio,9000,2026-05-{day}" for day in range(13, 25))
    [snapshot] = read_import([save("\n".join(["id,model,price,zz", *rows]))], options()).snapshots
    assert snapshot.date_assumed


@given(
    st.lists(st.lists(st.text(' a,";\n\r', max_size=4), min_size=2, max_size=2), max_size=5), st.booleans()
)
def test_arrow_reads_a_regular_file_as_the_careful_reader_does(cells, is_quoted):
    rows = [["make", "price"], *cells]
    lines = (
        ",".join('"{}"'.format(cell.replace('"', '""')) if is_quoted else cell for cell in row)
        for row in rows
    )
    grid = read_delimited("\n".join(lines), lambda names: 4 * ("price" in names))
    if grid.columns:
        by_arrow = zip(*(column.to_pylist() for column in grid.columns), strict=True)
        assert [[cell.strip() for cell in row] for row in by_arrow] == [
            [cell.strip() for cell in row] for row in grid.rows
        ]
