import numpy as np
import pandas as pd
import pytest

from forecourt.errors import ForecourtError
from forecourt.listings.record import extra_columns


def table(header, cells):
    columns = {"make": "Kia", "model": "Rio", "price": 9000, header: cells}
    return pd.DataFrame(columns).to_csv(index=False)


def known(column):
    return [None if pd.isna(value) else value for value in column]


@pytest.mark.parametrize(
    ("header", "cells", "field", "values"),
    [
        ("price", ["114.000", "5.700", "10.0"], "price", [114_000, 5700, 10]),
        ("price", ["5.700", "12500.50", "8,900", "POA"], "price", [5700, 12500.5, 8900, None]),
        (
            "price",
            ["21.000 € 20.500 €", "$9,000 / €8,200", "9000 € (99 € a month)"],
            "price",
            [20500, 8200, 9000],
        ),
        (
            "price",
            ["9000", "€199/month", "£8,000", "8000 + VAT"],
            "flags",
            [None, "instalment", "other_currency", "without_vat"],
        ),
        (
            "Mileage",
            ["45k", "12,5 tkm", "10,000 miles", "100 000 - 110 000"],
            "mileage",
            [45000, 12500, 16093, 105000],
        ),
        ("price", ["11.900 € (10.000 € netto)", "€10,000 + VAT (€12,000 inc VAT)"], "price", [11900, 12000]),
        ("price", ["9000", "199 €/Mon.", "199 €/m", "199pm"], "price", [9000, None, None, None]),
        ("price", ["Was €12,000, now €11,000 inc VAT"], "price", [11000]),
        ("Odometer (miles)", ["10000"], "mileage", [16093]),
        ("Mileage ('000 km)", ["45", "12.5"], "mileage", [45000, 12500]),
        ("Miltal", ["12 000"], "mileage", [120000]),
        ("km", ["16093.44", "160.934", "n/a"], "mileage", [16093.44, 160934, None]),
        ("Mileage", ["23.4 kmpl"], "mileage", [None]),
        (
            "Year",
            ["'98", "05", "2019.0", "2,019", "201903", "new"],
            "year",
            [1998, 2005, 2019, 2019, 2019, 2026],
        ),
        ("Erstzulassung", ["03/2019", "14.05.2018", "43528"], "month", [3, 5, 3]),
        ("vehicle_age", ["3"], "year", [2023]),
        ("Leistung (kW)", ["110", "150 PS"], "power_hp", [150, 150]),
        ("Moc", ["115 KM", "85 kW (116 PS)", "101 - 125 HP"], "power_hp", [115, 116, 113]),
        (
            "engineSize",
            ["1.6", "1,598", "1598 cm³", "0.999", "0"],
            "engine_cc",
            [1600, 1598, 1598, 999, None],
        ),
        ("engine", ["300.0HP 3.7L V6", "1956 cc", "2.0 TDI", "V8"], "engine_cc", [3700, 1956, 2000, None]),
        ("type", ["sedan", "SUV"], "body", ["sedan", "suv"]),
        ("Antriebsstoff", ["Diesel", "Benzin"], "fuel", ["diesel", "petrol"]),
        ("features", ["['ABS', 'Sat nav']"], "equipment", ["ABS|Sat nav"]),
        (
            "location",
            ["Hauptstr. 5, 10115 Berlin", "12 High Street", "Leeds"],
            "location",
            ["Berlin", None, "Leeds"],
        ),
        ("notRepairedDamage", ["ja", "nein"], "flags", ["damaged", None]),
        ("description", ["Spares or repair. Ring Anna", "Lovely"], "flags", ["for_parts", None]),
        ("Boya-değişen", ["1 değişen, 2 boyalı", "Tamamı orjinal"], "extra_painted_panels", ["2", "0"]),
        ("Kerb weight", ["1 393 kg", "975 kg"], "extra_kerb_weight", ["1393", "975"]),
        (
            "posted",
            ["01/02/2026", "01/25/2026"],
            "posted",
            [pd.Timestamp("2026-01-02"), pd.Timestamp("2026-01-25")],
        ),
    ],
)
def test_columns_are_read_as_their_owners_meant(imported, header, cells, field, values):
    assert known(imported(table(header, cells))[0][field]) == values


def test_an_unreadable_cell_affects_only_itself_and_is_reported(imported):
    listings, report = imported(table("mileage", ["90000", "lots"]))
    assert known(listings["mileage"]) == [90000, None]
    assert [(note.row, note.reason) for note in report.unreadable] == [(3, "cannot read the mileage 'lots'")]


def test_bare_mileages_are_in_the_file_s_unit(imported):
    assert known(imported(table("mileage", ["10000", "5000 km"]), file_unit="mi")[0]["mileage"]) == [
        16093,
        5000,
    ]


def test_old_cars_with_tiny_mileages_are_in_thousands(imported):
    rows = "".join(f"Rio,2012,{km},4000\n" for km in (90, 120, 150, 180, 210))
    listings, report = imported("model,year,mileage,price\n" + rows)
    assert listings["mileage"].median() == 150_000
    assert "thousands" in report.notes[0]


def test_prices_too_small_for_cars_are_lakh_in_india_and_refused_elsewhere(imported):
    content = table("price", ["3.35", "4.75", "7.25"])
    assert known(imported(content, currency="INR")[0]["price"]) == [335000, 475000, 725000]
    with pytest.raises(ForecourtError, match="too small for cars"):
        imported(content)


def test_the_price_in_the_market_s_currency_is_chosen(imported):
    listings, _ = imported("model,price_usd,price_eur\nRio,9900,9000\n")
    assert known(listings["price"]) == [9000]
    assert not extra_columns(listings)
    with pytest.raises(ForecourtError, match="not in EUR"):
        imported("model,price_usd\nRio,9900\n")


def test_twin_columns_fill_each_other(imported):
    listings, _ = imported("model,price,mileage,mileage2\nKa,5000,3184,74.3\nKa,4000,,38852\n")
    assert known(listings["mileage"]) == [3184, 38852]


@pytest.mark.parametrize(
    ("header", "row", "names"),
    [
        ("name", "2017 Maruti Wagon R VXI", ["Maruti Suzuki", "Wagon R", "VXI"]),
        ("Description", "Ford Fiesta 1.0 Zetec", ["Ford", "Fiesta", "1.0 Zetec"]),
        ("make,model", "Land,Rover Defender", ["Land Rover", "Defender", None]),
        ("make,model", "SEAT,LEON 1.9 TDI", ["SEAT", "Leon", "1.9 TDI"]),
        ("make,model", "Skoda,Octavia Combi", ["Škoda", "Octavia Combi", None]),
        ("make,model,Description", "Ford,Fiesta,1.0 Zetec 5dr", ["Ford", "Fiesta", "1.0 Zetec 5dr"]),
        ("Car_Name", "ritz", [None, "Ritz", None]),
        ("model", "VW Golf", ["Volkswagen", "Golf", None]),
        ("Marka,Seri,Model", "Honda,Civic,1.4 S", ["Honda", "Civic", "1.4 S"]),
        ("make,model,title", "audi,a1,AudiA1Sportback", ["Audi", "A1", "Sportback"]),
        ("make,model,title", "audi,a3,Audi A3A3 35 TDI", ["Audi", "A3", "35 TDI"]),
        ("make,model,title", "bmw,320,BMW 320d", ["BMW", "320", "320d"]),
        ("make,model,title", "bmw,3 Series,Lovely car!", ["BMW", "3 Series", None]),
    ],
)
def test_make_model_and_trim_end_up_in_their_own_columns(imported, header, row, names):
    listings, _ = imported(f"{header},price\n{row},9000\n")
    assert known(listings.loc[0, ["make", "model", "trim"]]) == names


def test_a_broken_search_s_label_is_not_taken_for_the_model(imported):
    rows = ["X1,BMW X1 18i", "5,BMW X1 20d", "5,BMW 118d", "5,BMW 520d"]
    listings, _ = imported("make,price,model,title\n" + "".join(f"BMW,9000,{row}\n" for row in rows))
    assert known(listings["model"]) == ["X1", None, None, "5"]


def test_only_facts_about_the_car_become_extras(imported):
    random = np.random.default_rng(0)
    price = random.integers(30, 300, 60) * 100
    columns = {
        "model": "Rio",
        "price": price,
        "doors": random.choice([3, 5], 60),
        "owner": random.choice(["First Owner", "Second Owner", "Third Owner"], 60),
        "monthly_payment": 199,
        "cost": 2000,
        "x1": np.log(price),
        "x2": price * random.normal(1.1, 0.03, 60),
        "x3": np.where(price > 15_000, "B", "A"),
        "x4": random.choice(["Anna Example", "Ben Sample", "Cem Örnek"], 60),
        "x5": "+36 30 123 4567",
        "x6": "https://example.org/1.jpg",
        "x7": "AB12 CDE",
        "x8": "A lovely car that my aunt Anna has driven to church and back for many years",
        "seller_name": "anna",
        "views": random.integers(0, 9, 60),
        **dict.fromkeys(
            ("fair_price", "low", "high", "rating", "gone_7d", "first_seen", "days_listed", "status"), 1
        ),
    }
    listings, report = imported(pd.DataFrame(columns).to_csv(index=False))
    assert extra_columns(listings) == ["extra_doors", "extra_owner"]
    assert all(column.how for column in report.columns if column.field is None)
    assert "nna" not in listings.to_csv()


def test_mapping_overrides_what_is_recognised(imported):
    content = "Wagen,Summe,price,colour\nRio,9000,1,red\n"
    mapping = {"summe": "price", "colour": "ignore"}
    listings, _ = imported(
        content,
        mapping=mapping,
        remembered_mapping={"Wagen": "model", "gone": "year"},
        constants={"make": "Kia"},
    )
    assert known(listings.loc[0, ["make", "model", "price", "colour"]]) == ["Kia", "Rio", 9000, None]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"mapping": {"price": "prize"}}, "no field 'prize'"),
        ({"mapping": {"prize": "price"}}, "no column 'prize'"),
        ({"constants": {"id": "1"}}, "One id"),
    ],
)
def test_a_mistaken_option_is_refused(imported, given, message):
    with pytest.raises(ForecourtError, match=message):
        imported(table("year", ["2019"]), **given)
