"""What a user gives is used as it was meant, or the user is told that it was not."""

import pytest
from selectolax.lexbor import LexborHTMLParser

import forecourt
from forecourt.pricing.rating import BAND_COLUMNS
from tests.trained_market import on_offer, rated, show, typical_car

WITHHELD = [*BAND_COLUMNS, "gone_7d", "gone_14d", "gone_30d", "median_days_left", "cut_14d", "walk_away"]


@pytest.fixture
def value(web, typed):
    return lambda **more: web.get("/api/value", params=typed | more)


def options(typed):
    return [f"--{name}={text}" for name, text in typed.items()]


def test_miles_are_converted_at_every_door(cli, web, value, typed):
    in_km = value(mileage=96_561).json()
    [asked] = cli("value", *options(typed | {"mileage": "60000 mi"}), "--format", "json").json
    for answer in (asked, value(mileage="60,000 miles").json(), value(mileage="60k", unit="mi").json()):
        assert round(answer["mileage"]) == 96_561
        assert answer["fair_price"] == pytest.approx(in_km["fair_price"], abs=1)
    totals = [web.get("/api/listings", params={"max_mileage": most}) for most in ("60000 mi", 96_561, 60_000)]
    in_miles, converted, misread = (answer.json()["total"] for answer in totals)
    assert in_miles == converted > misread


@pytest.mark.parametrize(
    ("price", "named"), [("$15000", "USD"), ("15 000 kr SEK", "SEK"), ("9,990 pounds", "GBP")]
)
def test_another_currency_is_refused_by_name(cli, web, value, typed, price, named):
    assert named in cli("value", *options(typed), "--price", price, fails=True).err
    assert named in cli("deals", "--max-price", price, fails=True).err
    for answer in (value(price=price), web.get("/value", params=typed | {"price": price})):
        assert answer.status_code == 400
        assert named in answer.text
    assert value(price="€15.000").json()["price"] == 15_000


@pytest.mark.parametrize(
    ("path", "given", "meant"),
    [
        ("/api/value", "gearbx", "gearbox"),
        ("/value", "gearbx", "gearbox"),
        ("/", "gearbx", "gearbox"),
        ("/api/deals", "maxprice", "max_price"),
        ("/deals", "maxprice", "max_price"),
        ("/deals.csv", "maxprice", "max_price"),
        ("/api/listings", "stats", "status"),
        ("/api/names", "mak", "make"),
        ("/health", "markt", "market"),
    ],
)
def test_an_unknown_parameter_is_refused_with_the_nearest_name(web, typed, path, given, meant):
    answer = web.get(path, params=(typed if "value" in path else {}) | {given: "3000"})
    assert answer.status_code == 400
    assert f"did you mean '{meant}'" in answer.text.replace("&#39;", "'")


def test_a_parameter_with_two_values_is_refused_but_a_shared_links_tracking_is_not(web, typed):
    assert "two values" in web.get("/api/deals?make=A&make=B").json()["detail"]
    assert web.get("/value", params=typed | {"utm_source": "x", "fbclid": "y"}).status_code == 200


@pytest.mark.parametrize(("fact", "text"), [("engine_cc", "90000"), ("colour", "tartan"), ("trim", "Zzyzx")])
def test_an_answer_lists_the_facts_that_it_could_not_use(cli, web, value, typed, fact, text):
    answer = value(**{fact: text}).json()
    assert answer["unused"] == fact
    [note] = [note for note in answer["notes"] if note.startswith("Not used")]
    assert fact in note
    assert note in web.get("/value", params=typed | {fact: text}).text
    assert note in cli("value", *options(typed), f"--set={fact}={text}").out
    assert value(gearbox=typical_car()["gearbox"]).json()["unused"] is None


def test_a_cars_own_advert_gives_its_facts_and_is_never_its_comparable(value):
    car = typical_car()
    same = {"mileage": int(car["mileage"]), "price": int(car["price"])}
    for given in (same, same | {"id": car["id"]}, same | {"price": same["price"] - 200}):
        answer = value(**given).json()
        assert (answer["own_advert"], answer["fair_price"]) == (car["key"], car["fair_price"])
        assert "gearbox" in answer["from_advert"]
        assert car["id"] not in [other["id"] for other in answer["comparables"]] != []


def test_what_is_typed_beside_an_address_takes_the_place_of_the_adverts_fact(web):
    car = typical_car()
    offer = web.get("/api/value", params={"url": car["url"], "price": int(car["low"]) - 1}).json()
    assert offer["fair_price"] == car["fair_price"]
    assert offer["rating"] in ("great", "suspiciously low")
    older = web.get("/api/value", params={"url": car["url"], "year": int(car["year"]) - 1}).json()
    assert older["own_advert"] == car["key"]
    assert older["fair_price"] < car["fair_price"]


def test_an_advert_that_may_be_the_car_is_named_and_lends_nothing(web, value):
    car = typical_car()
    given = {"mileage": int(round(car["mileage"], -3)), "price": int(car["price"]) - 100, "id": "A-17"}
    answer = value(**given).json()
    assert (answer["own_advert"], answer["from_advert"], answer["unused"]) == (None, None, "id")
    assert answer["possible_advert"] == car["key"]
    assert car["id"] not in [other["id"] for other in answer["comparables"]]
    assert "This may be" in web.get("/value", params=answer_as_typed(answer)).text


def answer_as_typed(answer):
    return {name: answer[name] for name in ("make", "model", "year", "mileage", "price")}


def test_an_offer_is_tried_from_an_adverts_page(web, new_page):
    car, page = typical_car(), new_page(str(web.base_url))
    page.goto(f"{web.base_url}/listing?id={car['id']}")
    page.get_by_role("link", name="Try another price").click()
    page.get_by_label("Asking price").fill(f"{car['price'] / 2:.0f}")
    page.get_by_role("button", name="Check the price").click()
    assert "Suspiciously low" in page.inner_text("#verdict")
    assert f"€{car['fair_price']:,.0f}" in page.inner_text(".verdict")


@pytest.mark.parametrize(
    ("name", "text"),
    [("price", "15OOO"), ("mileage", "9 9OO"), ("year", "2O18"), ("unit", "furlong"), ("currency", "xyz")],
)
def test_a_mistyped_value_is_refused_by_name(value, name, text):
    assert text in value(**{name: text}).json()["detail"]


def test_a_stock_car_whose_advert_left_long_ago_is_evidently_unsold_and_gets_advice(trained_market):
    gone = rated().query("status == 'gone' and excluded.isna()").nsmallest(20, "last_seen")
    review = forecourt.open_market().stock(gone[["id", "make", "model", "year", "mileage", "price"]])
    assert set(review["action"][review["doubt"].isna()]) <= {"cut", "hold", "raise"}


def test_an_excluded_advert_stays_without_a_verdict_at_much_the_same_price(web):
    adverts, id = on_offer().copy(), typical_car()["id"]
    usual, adverts.loc[id, "price"] = adverts.loc[id, "price"], 111
    show(adverts)
    url = adverts.loc[id, "url"]
    doubts = [web.get("/api/value", params={"url": url, "price": p}).json()["doubt"] for p in (112, usual)]
    assert doubts == [rated().loc[id, "excluded"], None]


@pytest.mark.parametrize("copied", ["{}/", "{}?utm_source=x&utm_medium=y", "{}/?ref=share#photos", " {} "])
def test_an_address_is_found_as_people_copy_it(cli, web, copied):
    car = typical_car()
    url = copied.format(car["url"])
    assert web.get("/api/value", params={"url": url}).json()["own_advert"] == car["key"]
    assert f"id={car['id']}" in web.get("/value", params={"url": url}).headers["location"]
    assert "Watch 1" in cli("watch", "add", url).err


def test_doubt_withholds_the_same_at_every_door(cli, web):
    adverts, id = on_offer().copy(), typical_car()["id"]
    adverts.loc[id, "model"] = "Hovercraft"
    show(adverts)
    answer = web.get("/api/value", params={"url": adverts.loc[id, "url"]}).json()
    assert answer["rating"] == answer["doubt"] == "unknown model"
    assert answer["low"] < answer["fair_price"] < answer["high"]
    assert [answer[name] for name in WITHHELD] == [None] * len(WITHHELD)
    assert answer["effects"] == answer["ladder"] == []
    assert rated().loc[id].filter(WITHHELD).isna().all()
    asks = f"€{adverts.loc[id, 'price']:,.0f}"
    assert asks in cli("value", adverts.loc[id, "url"]).out
    assert asks in web.get("/listing", params={"id": id}).text


def test_every_door_leads_with_the_same_error(cli, web):
    [version] = cli("export", "models").rows.to_dict("records")
    assert "got a verdict" in version["typical_basis"]
    assert cli("status", "--format", "csv").rows["typical_error"][0] == version["typical_error"]
    for path in ("/", "/health"):
        assert f"{version['typical_error']:.1f}%" in web.get(path).text


def test_changing_the_details_keeps_every_fact_that_was_given(web, typed):
    facts = typed | {"price": 9_000, "trim": "Sport", "flags": "for_parts", "colour": "red"}
    valued = LexborHTMLParser(web.get("/value", params=facts).text)
    change = next(link for link in valued.css("a") if link.text() == "Change details")
    form = LexborHTMLParser(web.get(change.attributes["href"]).text).css_first("form[action='/value']")
    sent = {field.attributes["name"]: field.attributes.get("value") for field in form.css("input[name]")}
    chosen = form.css("option[selected]")
    sent |= {option.parent.attributes["name"]: option.attributes["value"] for option in chosen}
    again = web.get("/api/value", params={name: text for name, text in sent.items() if text}).json()
    assert again == web.get("/api/value", params=facts).json()
    assert "parts" in again["rating"]
