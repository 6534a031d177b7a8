import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forecourt.listings.arrays import known_values
from forecourt.listings.car import Car
from forecourt.listings.catalogue import Catalogue, count_names, spellings
from forecourt.listings.families import read_name
from forecourt.listings.names import name_key
from forecourt.listings.versions import read_version, sporting_words
from tests.made_up import resolve

FAMILIES = {
    ("BMW", "3 Series"): [
        "320d",
        "3er",
        "3 Series",
        "Série 3 Touring",
        "3-as sorozat",
        "Seria 3",
        "M340i",
        "E46",
    ],
    ("BMW", "M3"): ["M3", "M3 Competition"],
    ("BMW", "X3"): ["X3", "X3 xDrive20d", "X32.0 Aut."],
    ("Mercedes-Benz", "C-Class"): [
        "C 220 CDI",
        "C220d",
        "C Class",
        "C-Klasse",
        "Classe C",
        "Klasa C",
        "Třídy C 200",
        "C",
    ],
    ("Mercedes-Benz", "AMG C"): ["C 63 AMG", "AMG C 43", "C63"],
    ("Mercedes-Benz", "CLA"): ["CLA 200", "Clase CLA", "CLA-Class"],
    ("Mercedes-Benz", "M-Class"): ["ML 350", "M-Klasse"],
    ("Volkswagen", "Golf"): ["Golf", "Golf VII", "GOLF 1.6 TDI", "VW Golf Variant", "golf-gti"],
    ("Volkswagen", "Golf Plus"): ["Golf Plus", "Golf Plus 1.4 TSI"],
    ("Citroën", "C3"): ["C3", "C 3", "Nouvelle C3"],
    ("Citroën", "C3 Picasso"): ["C3 Picasso", "C3 Picasso 1.6 HDi"],
    ("Toyota", "Corolla"): ["Corolla", "Corolla Touring Sports"],
    ("Toyota", "Corolla Cross"): ["Corolla Cross", "Corolla Cross Hybrid"],
    ("Toyota", "RAV4"): ["RAV4", "Rav 4 LE", "RAV-4"],
    ("Škoda", "Octavia"): ["Octavia", "Octavia Combi", "Skoda Octavia III"],
    ("Ford", "F-150"): ["F150", "F-150 XLT 4x4", "f 150"],
    ("Ford", "Ka"): ["Ka", "KA 1.2"],
    ("Ford", "Ka Plus"): ["Ka+", "Ka Plus"],
    ("Mazda", "3"): ["3", "Mazda3", "Mazda 3 Sport"],
    ("Hyundai", "ix35"): ["ix35", "IX 35 2.0"],
    ("Hyundai", "Ioniq 5"): ["Ioniq 5", "IONIQ5"],
    ("Toyota", "Aygo"): ["Aygo x-play", "Aygo"],
    ("Volkswagen", "Multivan"): ["T6.1 Multivan", "Multivan T5"],
    ("Hyundai", "Ioniq"): ["Ioniq 38 kWh"],
    ("Chevrolet", "Silverado"): ["1500 LT", "Silverado 2500HD"],
    ("Lexus", "RX"): ["RX 450h", "RX350"],
}
MARKET = Catalogue(
    {
        "Ford": ["Fiesta", "Focus"],
        "Volkswagen": ["Golf", "Polo"],
        "Chevrolet": ["Trailblazer", "Avalanche"],
        "Citroën": ["C3 Picasso", "C4 Picasso"],
        "BMW": ["3 Series"],
        "Mercedes-Benz": ["A-Class"],
        "Mazda": ["3"],
        "Fiat": ["500"],
        "RAM": ["1500"],
        "": ["Spider"],
    }
)


def as_stated(resolved):
    return pd.DataFrame([Car.of_columns(row).stated for row in known_values(resolved)])


@pytest.mark.parametrize(("make", "family"), FAMILIES)
def test_every_spelling_meets_in_its_family(make, family):
    read = {model: name_key(read_name(make, model).family) for model in FAMILIES[make, family]}
    assert read == dict.fromkeys(read, name_key(family))


@pytest.mark.parametrize(
    ("fields", "name"),
    [
        (("BMW", "320d Touring"), ("BMW", "3 Series", "320d Touring")),
        (("BMW", "320", "320d Touring"), ("BMW", "3 Series", "320d Touring")),
        (("BMW", "3 Series", "320d Touring"), ("BMW", "3 Series", "320d Touring")),
        (("", "BMW 320d Touring"), ("BMW", "3 Series", "320d Touring")),
        (("BMW", "", "", "BMW 320320d Touring"), ("BMW", "3 Series", "320d Touring")),
        (("BMW", "5", "30530i", "BMW 530530i"), ("BMW", "5 Series", "530i")),
        (("Mercedes-Benz", "C 220", "C 220 CDI"), ("Mercedes-Benz", "C-Class", "220 CDI")),
        (("Fiat", "Grande", "Punto 1.4"), ("Fiat", "Grande Punto", "1.4")),
        (("Tesla", "Model 3", "3 Long Range"), ("Tesla", "Model 3", "Long Range")),
        (("VW", "Golf", "", "VW Golf Plus 1.6"), ("Volkswagen", "Golf Plus", "1.6")),
        *((("VW", f"Golf {seven}"), ("Volkswagen", "Golf", "Mk7")) for seven in ("VII", "7", "Mk 7")),
        (("BMW", "3 Series", "M3"), ("BMW", "M3", "")),
        (("BMW", "Touring 320 d"), ("BMW", "3 Series", "320 d Touring")),
        (("Audi", "\u04306 Avant"), ("Audi", "A6", "Avant")),
        (("BMW", "1", "1.5"), ("BMW", "1 Series", "1.5")),
        (("BMW", " "), ("BMW", "", "")),
        (("Mercedes-Benz", "C-Class", "AMG C 63"), ("Mercedes-Benz", "AMG C", "63")),
        (("Mazda", "3", "5 door"), ("Mazda", "3", "5 door")),
        (("Škoda", "Superb", "3 Combi"), ("Škoda", "Superb", "Mk3 Combi")),
        (("VW", "Golf", "1.5 (Gen 8)"), ("Volkswagen", "Golf", "1.5 Mk8")),
        (("Škoda", "Enyaq iV"), ("Škoda", "Enyaq", "iV")),
    ],
)
def test_a_name_splits_alike_wherever_the_fields_cut_it(fields, name):
    assert read_name(*fields)[:3] == name


@pytest.mark.parametrize(
    ("make", "text", "facts"),
    [
        (
            "Škoda",
            "Combi 2.0 TDI 150 DSG 4x4",
            {"body": "estate", "engine_cc": 2000, "fuel": "diesel", "power_hp": 150}
            | {"gearbox": "automatic", "drive": "all_wheel"},
        ),
        (
            "Renault",
            "1,5 dCi 81 kW (110 ch) BVM6",
            {"engine_cc": 1500, "fuel": "diesel", "power_hp": 110, "gearbox": "manual"},
        ),
        ("BMW", "320dA Touring", {"fuel": "diesel", "body": "estate"}),
        ("Audi", "40 TFSI e", {"fuel": "plug_in_hybrid"}),
        ("Kia", "64 kWh 204 PS", {"fuel": "electric", "battery_kwh": 64, "power_hp": 204}),
        ("Kia", "1.0 T-GDI aut. klima", {"engine_cc": 1000, "fuel": "petrol"}),
        ("Ford", "TDCi 280 SWB 3.5t, 6.5' bed", {"fuel": "diesel"}),
        ("BMW", "320 E46", {}),
        ("Honda", "Touring", {}),
        ("Tesla", "75D", {}),
        ("Peugeot", "7 CV, electric seats, 2.9% APR, 5.700 EUR", {}),
        ("Volkswagen", "TDI 150 000 km", {"fuel": "diesel"}),
        ("Ford", "manual or automatic, 1.0 or 1.5", {}),
        ("Volkswagen", "Mk7.5", {}),
    ],
)
def test_a_version_gives_the_facts_that_it_surely_holds(make, text, facts):
    assert read_version(make, text).facts == facts


def test_a_sporting_version_is_told_from_a_sporting_look():
    versions = ["2.0 GTI", "RS 245", "R-Line", "ST-Line X", "GR Sport", "M Sport", "N-Connecta"]
    cars = pd.DataFrame({"make": "SEAT", "version": [*versions, "ST 1.5", "M50d", "N Performance"]})
    assert sporting_words(cars).tolist() == ["gti", "rs", "", "", "", "", "", "", "m50d", "n"]


def test_only_empty_fields_are_filled_and_they_are_marked():
    cars = pd.DataFrame(
        {
            "make": "Škoda",
            "model": "Octavia",
            "trim": "1.6 TDI DSG",
            "engine_cc": [1598, None],
            "fuel": [None, "lpg"],
        }
    )
    resolved = resolve(cars)
    assert resolved[["engine_cc", "fuel"]].to_numpy().tolist() == [[1598, "diesel"], [1600, "lpg"]]
    assert resolved["inferred"].tolist() == ["fuel, gearbox", "gearbox, engine_cc"]
    pd.testing.assert_frame_equal(as_stated(resolved)[list(cars)], cars, check_dtype=False)


@pytest.mark.parametrize(
    ("make", "model", "name"),
    [
        ("", "Focus Estate", ("Ford", "Focus", "Estate")),
        ("", "320d", ("BMW", "3 Series", "320d")),
        ("Chevrolet", "Trail Blazer LT", ("Chevrolet", "Trailblazer", "LT")),
        ("Chevrolet", "1500 Avalanche", ("Chevrolet", "Avalanche", "1500")),
        ("VW", "Golf7", ("Volkswagen", "Golf", "Mk7")),
        ("VW", "Golf Plus", ("Volkswagen", "Golf Plus", "")),
        ("Fiat", "500X", ("Fiat", "500X", "")),
        ("", "A3", ("", "A3", "")),
        ("Dodge", "Ram 1500", ("RAM", "1500", "")),
        ("Ferrari", "Spider", ("Ferrari", "Spider", "")),
    ],
)
def test_a_markets_own_names_place_what_the_rules_cannot(make, model, name):
    assert MARKET.read(make, model)[:3] == name


@pytest.mark.parametrize(
    ("make", "model", "choices"),
    [
        ("ford", "Fiseta", ["Ford Fiesta"]),
        ("Volkswagn", "golf", ["Volkswagen Golf"]),
        ("Ford", "Golf", ["Volkswagen Golf"]),
        ("", "Fiseta", ["Ford Fiesta"]),
        ("", "3", ["Mazda 3", "BMW 3 Series"]),
        ("Citroen", "Picasso", ["Citroën C3 Picasso", "Citroën C4 Picasso"]),
        ("FORD", "Focus ST-Line Estate", []),
        ("Ferrari", "Testarossa", []),
    ],
)
def test_a_misspelt_or_ambiguous_name_gets_choices(make, model, choices):
    assert MARKET.choices(make, model) == choices


def test_a_market_that_states_no_make_knows_a_car_that_does():
    assert Catalogue({"": ["Focus"]}).read("Ford", "Focus")[:2] == ("", "Focus")


def test_a_family_is_named_as_all_of_its_adverts_name_it():
    models = ["Kona Electric"] * 3 + ["i30", "i30 N", "i30 N", "i30 N"]
    assert spellings(count_names(resolve(pd.DataFrame({"make": "Hyundai", "model": models})))) == {
        "Hyundai": ["i30", "Kona Electric"]
    }


@given(
    st.sampled_from(["", "BMW", "Mercedes-Benz", "MINI", "(", "Ford"]),
    *[st.text("3 2.,-+dİßMC(%er", max_size=14) | st.text()] * 3,
)
def test_any_text_resolves_and_loses_nothing_that_was_stated(make, model, trim, title):
    cars = pd.DataFrame([[make, model, trim, title]], columns=["make", "model", "trim", "title"], dtype="str")
    cars = cars.replace("", None)
    assert known_values(as_stated(resolve(cars)).reindex(columns=list(cars))) == known_values(cars)


def test_audis_sporting_versions_are_known_in_any_spelling():
    versions = ["RS3 S tronic", "RS 3 Sportback", "S3 S-tronic", "35 TFSI S line", "RS 2.0 TSI", "Lounge S4"]
    cars = pd.DataFrame({"make": ["Audi"] * 4 + ["Škoda", "Fiat"], "version": versions})
    assert sporting_words(cars).tolist() == ["rs3", "rs3", "s3", "", "rs", ""]
