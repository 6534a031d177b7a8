import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forecourt.display.phrases import car_name
from forecourt.listings.catalogue import Catalogue
from forecourt.listings.families import read_name
from forecourt.listings.names import model_keys
from forecourt.listings.stated_names import complete_name
from forecourt.listings.titles import read_title, title_year
from tests.made_up import resolve


@pytest.mark.parametrize(
    ("make", "title", "name", "year"),
    [
        ("", "Used 2015 Ford Focus 1.6 Zetec", ("Ford", "Focus", "1.6 Zetec"), 2015),
        ("", "Xe Lexus RX 350 2016", ("Lexus", "RX", "350"), 2016),
        ("", "Xe Mini Cooper S", ("MINI", "Cooper", "S"), None),
        ("", "Price cut! Kia Ceed 03/2019", ("Kia", "Ceed", None), 2019),
        ("", "Land Cruiser GXR", ("Toyota", "Land Cruiser", "GXR"), None),
        ("Toyota", "2024 Land Cruiser GXR", ("Toyota", "Land Cruiser", "GXR"), 2024),
        ("", "Range Rover Sport 3.0 HSE", ("Land Rover", "Range Rover Sport", "3.0 HSE"), None),
        ("", "2018 Toyota Camry - $19,900 (Arlington)", ("Toyota", "Camry", None), 2018),
        ("Audi", "AudiA1 Sport, one of 200 Audi cars", ("Audi", "A1", "Sport, one of 200 Audi cars"), None),
        ("", "Peugeot 2008 Allure 2020", ("Peugeot", "2008", "Allure"), 2020),
        ("Peugeot", "2008 1.2 Allure", ("Peugeot", "2008", "1.2 Allure"), None),
        ("", "2008 Peugeot 207", ("Peugeot", "207", None), 2008),
        ("BMW", "2002 Tii", ("BMW", "2002", "Tii"), None),
        ("BMW", "2002 325i", ("BMW", "325i", None), 2002),
        ("", "Audi A4 2000 TDI", ("Audi", "A4", "2000 TDI"), None),
        ("", "2018 Fiesta Zetec", (None, "Fiesta", "Zetec"), 2018),
        ("", "Heated seat covers", (None, None, None), None),
    ],
)
def test_a_title_gives_the_name_and_the_year(make, title, name, year):
    assert complete_name(make, None, title=title) == name
    assert title_year(read_title(title, make), latest=2027) == year


@given(*[st.sampled_from(["", "BMW", "Land", "Ford Focus", "2008", "Mazda3"]) | st.text(max_size=30)] * 4)
def test_any_name_can_be_completed_and_a_stated_trim_stands(make, model, trim, title):
    assert complete_name(make, model, trim, title).trim == trim or not trim


@pytest.mark.parametrize(
    ("parent", "own"),
    [
        (("SEAT", "Cupra Formentor"), ("Cupra", "Formentor")),
        (("Hyundai", "Genesis GV70"), ("Genesis", "GV70")),
        (("Citroën", "DS3"), ("DS", "DS 3")),
        (("Dodge", "Ram 1500"), ("RAM", "1500")),
    ],
)
def test_a_sub_brand_is_one_model_under_either_make(parent, own):
    resolved = resolve(pd.DataFrame([parent, own], columns=["make", "model"]))
    assert model_keys(resolved).nunique() == 1
    assert resolve(resolved)["make"].tolist() == [own[0]] * 2


@pytest.mark.parametrize("model", ["Genesis 3.8", "Genesis Coupe", "Genesis"])
def test_a_model_that_became_a_make_stays_its_parents(model):
    assert read_name("Hyundai", model).make == "Hyundai"


@pytest.mark.parametrize(
    ("title", "shown"),
    [
        ("BMW 118150 CV Business", "BMW 1 Series 118 150 CV Business"),
        ("BMW 2182er Active Tourer", "BMW 2 Series 218 2er Active Tourer"),
        ("BMW X21.5 dA", "BMW X2 1.5 dA"),
        ("BMW-33% M235i", "BMW 2 Series M235i"),
        ("BMWAlpina B3", "BMW Alpina B3"),
    ],
)
def test_a_title_that_runs_together_is_placed_and_shown_apart(title, shown):
    [car] = resolve(pd.DataFrame({"make": ["BMW"], "title": [title]})).to_dict("records")
    assert car_name(car) == shown


def test_a_heading_says_nothing_twice():
    assert car_name({"make": "BMW", "model": "320", "trim": "320d Touring"}) == "BMW 320d Touring"


@pytest.mark.parametrize("typed", [("BWM", "320d"), ("", "BWM 320d")])
def test_a_mistyped_make_gets_a_suggestion(typed):
    assert Catalogue({"BMW": ["3 Series"], "Kia": ["Rio"]}).choices(*typed) == ["BMW 3 Series"]
