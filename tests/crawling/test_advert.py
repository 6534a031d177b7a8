import pytest

from forecourt.crawling.advert import advert_key, fetch_advert
from forecourt.errors import ForecourtError
from tests.crawling.in_process import ProcessPacer
from tests.crawling.made_up_sites import advert_page, item_list, whole_car
from tests.loopback import redirect, serve


def test_a_retitled_advert_is_followed_to_its_new_address():
    with serve({"/car/focus-1234567": redirect("/car/reduced-focus-1234567"), "*": advert_page}) as site:
        name, listing = fetch_advert(site.url("/car/focus-1234567"), None, ProcessPacer())
    assert (name, listing.id, listing.price) == ("127.0.0.1", "1234567", 9_000)


@pytest.mark.parametrize("elsewhere", ["/cars", "/car/2"])
def test_a_redirect_to_other_cars_is_not_the_advert(elsewhere):
    pages = {"/car/1": redirect(elsewhere), "/cars": item_list([whole_car(2)]), "*": advert_page}
    with serve(pages) as site, pytest.raises(ForecourtError, match="may be gone"):
        fetch_advert(site.url("/car/1"), None, ProcessPacer())


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("https://www.ss.com/msg/lv/transport/cars/audi/a4/abcde.html", ("ss.lv", "abcde")),
        (
            "https://www.arabam.com/ilan/galeriden-satilik-fiat-egea/temiz/12345678?x=1",
            ("arabam.com", "12345678"),
        ),
        (
            "https://www.hasznaltauto.hu/szemelyauto/opel/astra/opel-12345678#sid=1",
            ("hasznaltauto.hu", "12345678"),
        ),
        ("https://www.autoscout24.de/lst/bmw", ("autoscout24.de", None)),
        ("https://cars.example/used/ford-focus-7654321.html", ("cars.example", "7654321")),
    ],
)
def test_an_address_alone_gives_the_site_and_id(url, key):
    assert advert_key(url) == key
