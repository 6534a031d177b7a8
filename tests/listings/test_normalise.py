import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forecourt.listings.families import split_model
from forecourt.listings.normalise import normalise
from forecourt.listings.record import COLUMNS, Listing, to_frame
from forecourt.listings.vocabulary import split_make


def normalised(**stated):
    return normalise(to_frame([Listing("1", **stated)]), "EUR", "km").iloc[0]


@pytest.mark.parametrize(
    ("field", "words"),
    {
        "make": {"VW": "Volkswagen", "SKODA": "Škoda", "mercedes_benz": "Mercedes-Benz", "zorbo": "Zorbo"},
        "model": {
            "grandland_x": "Grandland X",
            "corolla": "Corolla",
            "I30": "i30",
            "c-hr": "C-HR",
            "andere": None,
        },
        "fuel": {
            "DİZEL": "diesel",
            "LPG & Benzin": "lpg",
            "Elektro/Benzin": "hybrid",
            "Hybridi (diesel/sähkö)": "diesel_hybrid",
            "Plug-In Hybrid": "plug_in_hybrid",
            "Ei saatavilla": None,
            "Steam ": "steam",
        },
        "gearbox": {"Yarı Otomatik": "semi_automatic", "6-Speed A/T": "automatic", "Düz": "manual"},
        "body": {"Farmari": "estate", "Városi terepjáró (crossover)": "suv", "Hatchback/5": "hatchback"},
        "drive": {"Önden Çekiş": "front_wheel", "Összkerék": "all_wheel"},
        "colour": {"Fehér (metál)": "white", "Żółty": "yellow"},
        "condition": {"Sérülésmentes": "undamaged", "İkinci El": "used"},
        "seller": {"Händler": "dealer", "Sahibinden": "private", "Anna Example": None},
        "url": {"javascript:alert(1)": None, "https://example.org/1": "https://example.org/1"},
        "title": {"Golf\x00 call 0532 123 45 67": "Golf"},
    }.items(),
)
def test_words_are_unified(field, words):
    found = normalise(pd.DataFrame({field: list(words)}), "EUR", "km")[field]
    assert [None if pd.isna(word) else word for word in found] == list(words.values())


def test_miles_are_converted():
    assert normalised(mileage=10_000, unit="mi")["mileage"] == 16_093
    assert normalised(mileage=10_000)["mileage"] == 10_000


def test_another_currency_is_never_mixed_in():
    car = normalised(price=9000, currency="USD")
    assert pd.isna(car["price"])
    assert car["flags"] == "other_currency"


def test_placeholder_figures_are_unknown():
    assert normalised(price=0, engine_cc=9900, power_hp=0)[["price", "engine_cc", "power_hp"]].isna().all()


def test_ranges_give_one_engine():
    car = normalised(engine_cc_low=1401, engine_cc_high=1600, power_hp_low=101, power_hp_high=125)
    assert (car["engine_cc"], car["power_hp"]) == (1600, 113)
    assert normalised(power_hp_low=601)["power_hp"] == 601


def test_the_number_of_gears_survives():
    assert normalised(gearbox="Manuális (6 fokozatú)")["extra_gears"] == "6"


def test_title_and_condition_raise_flags():
    assert normalised(title="Golf - SOLD", condition="Motorhibás")["flags"] == "damaged|sold"


def test_no_listings_give_an_empty_frame_with_every_column():
    assert list(normalise(to_frame([]), "EUR", "km")) == list(COLUMNS)


def test_names_that_run_together_are_split():
    assert split_make("Alfa Romeo 159 JTD") == ("Alfa Romeo", "159 JTD")
    assert split_make("Zorbo 3") == (None, "Zorbo 3")
    assert split_model("Land Rover", "Range Rover Sport 3.0 HSE") == ("Range Rover Sport", "3.0 HSE")


@settings(max_examples=25)
@given(st.lists(st.text(max_size=15) | st.text("AbSOLD 01-_@.*", max_size=25), min_size=1, max_size=8))
def test_normalising_twice_changes_nothing(texts):
    fields = ("make", "model", "title", "fuel", "gearbox", "condition", "equipment", "url", "extra_note")
    frame = pd.DataFrame(dict.fromkeys(fields, texts), index=range(len(texts), 0, -1))
    once = normalise(frame, "EUR", "km")
    assert once.index.equals(frame.index)
    pd.testing.assert_frame_equal(once, normalise(once, "EUR", "km"))
