"""A search of a site that has no source is read alike from page to page and from day to day."""

from forecourt.crawling.advert import fetch_advert
from forecourt.sources.layout import Layout
from tests.crawling.in_process import ProcessPacer
from tests.crawling.made_up_sites import JsonMemory, numbered, run
from tests.loopback import serve
from tests.sources.any_site.test_text_and_adverts import ADVERT
from tests.sources.made_up_results import CARS, FACTS, PRICE, cards, page

TOTAL = f"<p>{len(CARS)} results</p>"


def crawled(memory, *pages):
    with serve({"/cars": numbered(*pages)}) as site:
        return run(site.url("/cars"), "any-site", memory=memory)


def test_a_last_page_of_one_car_is_read_as_the_first_page_taught():
    first = page(TOTAL + cards(CARS[:4], facts="<b>950 km</b>" + FACTS) + '<a href="/cars?page=2">Next</a>')
    new_car = page(TOTAL + cards([CARS[4] | {"mileage": 12}], facts="<b>950 km</b>" + FACTS))
    snapshot = crawled(JsonMemory(), first, new_car)
    assert (snapshot.status, snapshot.listings["mileage"].tolist()) == (
        "complete",
        [61_000, 112_300, 34_500, 187_000, 12],
    )


def test_a_redesign_is_reported_once_and_new_hashes_in_class_names_are_none():
    memory, hashed = JsonMemory(), '<p class="Price_now__{}">€{{price:,}}</p>'
    days = [hashed.format("a1B2c"), hashed.format("9xY8z"), *["<div><em>{price:,} €</em></div>"] * 2]
    snapshots = [crawled(memory, page(TOTAL + cards(price=price))) for price in days]
    assert [snapshot.status for snapshot in snapshots] == ["complete", "complete", "partial", "complete"]
    assert "pages have changed: the price" in snapshots[2].cause
    assert snapshots[2].listings["price"].tolist() == [car["price"] for car in CARS]


def test_a_correction_holds_each_day_and_is_not_guessed_past_after_a_redesign():
    memory, column = JsonMemory(), "article.result > p.cash (amount)"
    memory.layout = Layout({"price": [column]}, chosen={column: "price"}).to_record()
    snapshot = crawled(memory, page(TOTAL + cards(price='<p>Now €5,000</p><p class="cash">€{price:,}</p>')))
    assert snapshot.listings["price"].tolist() == [car["price"] for car in CARS]
    snapshot = crawled(memory, page(TOTAL + cards(price=PRICE)))
    assert (snapshot.status, len(snapshot.listings), "add it again" in snapshot.cause) == ("partial", 0, True)


def test_an_advert_without_json_ld_is_fetched_and_read():
    with serve({"/ad/7200000": page(ADVERT)}) as site:
        _, car = fetch_advert(site.url("/ad/7200000"), None, ProcessPacer())
    assert (car.id, car.price, car.mileage) == ("7200000", 13_900, 88_000)


def test_rates_in_the_place_of_yesterdays_prices_are_not_prices():
    memory = JsonMemory()
    crawled(memory, page(TOTAL + cards()))
    assert (
        crawled(memory, page(TOTAL + cards(price='<p class="price">€{rate}</p>')))
        .listings["price"]
        .isna()
        .all()
    )


def test_a_page_of_hardly_driven_cars_does_not_cost_later_days_their_mileage():
    memory = JsonMemory()
    crawled(memory, page(TOTAL + cards([car | {"mileage": 500} for car in CARS])))
    assert crawled(memory, page(TOTAL + cards())).listings["mileage"].notna().all()
