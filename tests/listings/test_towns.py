import pytest

from forecourt.errors import ForecourtError
from forecourt.listings.towns import gazetteer_of, place_towns

pytestmark = pytest.mark.usefixtures("towns_of_a_few_countries")


def names(*places):
    countries, towns = place_towns(dict.fromkeys(places, 1))
    return countries, [town and town.name for town in towns.values()]


def test_a_town_is_found_by_its_local_name_and_among_the_parts_of_an_address():
    places = ("DE-80331 München", "KÖLN", "Frankfurt", "Frankfurt (Oder)", "Autohaus Nord, Kiel")
    assert names(*places) == (("DE",), ["Munich", "Köln", "Frankfurt am Main", "Frankfurt (Oder)", "Kiel"])


def test_a_name_that_towns_of_one_size_share_is_not_placed_nor_is_a_region_taken_for_a_village():
    assert names("Hamburg", "Bremen", "Neustadt", "Nirgendwo, Hessen")[1][2:] == [None, None]


def test_the_other_towns_tell_the_country_and_a_state_tells_the_town():
    assert names("Hanover", "Kiel", "Lübeck")[0] == ("DE",)
    places = ("Portland, ME", "Portland", "Washington, DC", "Springfield, Illinois", "Kansas City, KS 66101")
    countries, towns = place_towns(dict.fromkeys(places, 1))
    assert countries == ("US",)
    assert [round(town.longitude) for town in towns.values()] == [-70, -123, -77, -90, -95]


def test_large_towns_outweigh_their_small_namesakes_and_one_stray_advert():
    assert names("Berlin", "Hanover", "Hamburg", "Seattle")[0][0] == "DE"


def test_a_market_may_span_a_border_but_one_foreign_advert_adds_no_country():
    german = dict.fromkeys(["Aachen", "Trier", "Köln", "Bonn"], 10)
    assert place_towns(german | {"Tampere": 10})[0] == ("DE",)
    assert place_towns(german | dict.fromkeys(["Tampere", "Oulu", "Turku"], 10))[0] == ("DE", "FI")


def test_the_names_of_dealers_are_no_towns():
    assert place_towns({"Big Motors Online": 90, "Kiel": 1}) == (
        (),
        {"Big Motors Online": None, "Kiel": None},
    )


def test_distances_are_as_the_crow_flies():
    finland = gazetteer_of(("FI",))
    assert finland.find("Tampere").km_to(finland.find("Helsingfors")) == pytest.approx(161, abs=2)


def test_an_unclear_place_gets_a_way_to_say_which():
    with pytest.raises(ForecourtError, match="did you mean Tampere"):
        gazetteer_of(("FI",)).require("Tampre", ["Oulu", "Tampere"])
    with pytest.raises(ForecourtError, match="add its state"):
        gazetteer_of(("US",)).require("Springfield", [])
