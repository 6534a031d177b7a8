import datetime as dt

from forecourt.sources.document import Document
from forecourt.sources.registry import source_named
from tests.crawling.made_up_sites import scout_page, scout_row
from tests.sources import samples


def read(source, text, url=""):
    return source_named(source).read(Document(text, url))


def fields(listing, names):
    return [getattr(listing, name) for name in names.split()]


def test_autoscout24_reads_codes_and_leaves_out_near_misses():
    page = read("autoscout24", samples.SCOUT_RESULTS, "https://www.autoscout24.de/lst/bmw?page=2")
    first, second = page.listings
    assert fields(first, "price currency year month seller") == [10_000, "EUR", 2020, 6, "private"]
    assert fields(second, "price flags fuel mileage") == [None, ("instalment",), "diesel hybrid", None]
    assert (page.total, page.promoted, page.next_url) == (
        42,
        ("a",),
        "https://www.autoscout24.de/lst/bmw?page=3",
    )
    assert "A. Seller" not in repr(page)


def test_autoscout24_keeps_flags_of_a_description_and_no_price_that_is_on_request():
    page = read("autoscout24", samples.SCOUT_ADVERT)
    assert fields(page.listings[0], "price mileage equipment flags") == [None, 0, ("Tempomat",), ("damaged",)]
    assert page.is_advert
    assert "XX-000-X" not in repr(page)


def test_arabam_reads_its_data_block_and_its_table():
    page = read("arabam", samples.ARABAM_RESULTS, "https://www.arabam.com/ikinci-el/otomobil/bmw?take=50")
    assert [fields(row, "id model trim year mileage price currency fuel") for row in page.listings] == [
        ["11111111", "3 Serisi", "320i M Sport", 2017, 98_000, 1_250_000, "TRY", "Benzin"],
        ["22222222", "5 Serisi", "520d", 2014, 210_000, 30_000, "EUR", None],
    ]
    assert (page.last_page, page.next_url.partition("?")[2]) == (50, "take=50&page=2")


def test_arabam_splits_by_series_before_it_uses_a_filter():
    url = "https://www.arabam.com/ikinci-el/otomobil/bmw?take=50"
    parts = source_named("arabam").split(url, read("arabam", samples.ARABAM_RESULTS, url))
    assert parts == (url.replace("bmw", "bmw-3-serisi"), url.replace("bmw", "bmw-5-serisi"))


def test_arabam_reads_panels_ranges_damage_plate_and_modification():
    [car] = read("arabam", samples.ARABAM_ADVERT, "https://www.arabam.com/ilan/a/b/33333333").listings
    assert fields(car, "id price model year body heavy_damage") == [
        "33333333",
        610_000,
        "Egea",
        2019,
        "Sedan",
        True,
    ]
    assert fields(car, "engine_cc engine_cc_low engine_cc_high") == [None, 1201, 1400]
    assert fields(car, "power_hp power_hp_low power_hp_high") == [None, None, 50]
    assert car.panels == {"panel_roof": "original", "panel_trunk": "local_paint"}
    assert (set(car.flags), car.extras) == ({"modified", "foreign_plate"}, {"plate_regime": "foreign"})


def test_hasznaltauto_reads_a_row_by_units_and_takes_the_reduced_price():
    page = read("hasznaltauto", samples.HASZNALTAUTO_RESULTS)
    [car] = page.listings
    assert fields(car, "id price model trim seller") == [
        "12345678",
        2_390_000,
        "ASTRA J",
        "1.4 T Enjoy",
        "dealer",
    ]
    assert fields(car, "year month engine_cc power_hp mileage") == [2013, None, 1364, 140, None]
    assert (page.total, page.next_url) == (26, "https://www.hasznaltauto.hu/szemelyauto/opel/page2")


def test_hasznaltauto_reads_equipment_condition_and_colour_from_an_advert():
    [car] = read("hasznaltauto", samples.HASZNALTAUTO_ADVERT).listings
    assert fields(car, "price flags month mileage power_hp") == [2_390_000, (), 6, None, 140]
    assert fields(car, "condition colour equipment") == [
        "Sérülésmentes",
        "Fekete (metál)",
        ("tempomat", "ülésfűtés"),
    ]


def test_ss_lv_reads_lists_whichever_columns_they_have():
    assert [
        fields(row, "make model year fuel mileage price")
        for row in read("ss-lv", samples.SS_RESULTS).listings
    ] == [
        ["Peugeot", "2008", 2016, "diesel", 120_000, 7_900],
        ["Peugeot", "2008", 2015, None, None, 6_500],
        ["Tesla", "Model 3", 2021, None, 60_000, 24_000],
    ]


def test_ss_lv_pages_by_number_since_its_pager_wraps_around():
    start = "https://www.ss.com/lv/transport/cars/peugeot/sell/"
    following = [
        read("ss-lv", samples.SS_RESULTS, start + name).next_url for name in ("", "page2.html", "page3.html")
    ]
    assert following == [start + "page2.html", start + "page3.html", None]


def test_ss_lv_reads_an_advert_whose_description_encloses_the_table():
    [car] = read("ss-lv", samples.SS_ADVERT).listings
    assert fields(car, "make model year month price") == ["Land Rover", "Discovery", 2012, 3, 12_900]
    assert fields(car, "seller location equipment") == ["private", "Rīga", ("Kruīza kontrole",)]
    assert car.posted == dt.date(2026, 9, 25)


def test_an_ss_lv_feed_never_stands_for_the_whole_search():
    page = read("ss-lv", samples.SS_FEED)
    assert (fields(page.listings[0], "model year price"), page.exhaustive) == (["A4", 2010, 4_200], False)


def test_exchangeandmart_reads_details_by_content_and_flags_vat():
    url = "https://www.exchangeandmart.co.uk/used-cars-for-sale/ford"
    page = read("exchangeandmart", samples.EXCHANGE_RESULTS, url + "/page2")
    [van] = page.listings
    assert fields(van, "price year mileage gearbox fuel") == [8_250, None, None, None, "Diesel"]
    assert (van.flags, van.seller, page.total, page.next_url) == (
        ("without_vat",),
        "private",
        1_204,
        url + "/page3",
    )


def test_autoscout24_takes_no_monthly_rate_for_a_price_though_it_comes_as_a_number():
    page = read(
        "autoscout24",
        scout_page([scout_row("a") | {"price": {"priceFormatted": "€ 299 mtl.", "priceRaw": 299}}]),
    )
    assert fields(page.listings[0], "price flags") == [None, ("instalment",)]
