import pytest

from forecourt.listings.record import Listing
from forecourt.sources.advert_ids import card_id
from forecourt.sources.privacy import storable, storable_address

SITE = "https://cars.example"


@pytest.mark.parametrize(
    ("address", "kept"),
    [
        ("/ad/8100000?seller=first@example.org&phone=0409998100#map", "/ad/8100000"),
        ("/ad/8100000?by=firstname", "/ad/8100000"),
        ("/ad.html?finnkode=343934825&to=first%40example.org&utm_source=x", "/ad.html?finnkode=343934825"),
        ("/index.php?view=car&id=17&n=0409998100", "/index.php?view=car&id=17"),
        ("/dealer/12345/view?stock=A17", "/dealer/12345/view?stock=A17"),
        ("/ad/8100000?p=358401234567&reg=ABC-123", "/ad/8100000"),
        *(
            (same, same)
            for same in ("/d?usercar_id=45", "/d?vehicleNo=01234560", "/10115/d?ref=AB0X", "/d?x=YW%3D")
        ),
        ("/#/car/17", "/#/car/17"),
        ("/tel-aviv/corolla-8100000", "/tel-aviv/corolla-8100000"),
        ("/first@example.org/17", None),
        ("/corolla-call-firstname-040-123-4567", None),
    ],
)
def test_an_address_keeps_only_what_finds_the_advert(address, kept):
    assert storable_address(SITE + address) == (kept and SITE + kept)


def test_an_id_made_of_a_personal_address_is_a_hash():
    assert "first" not in card_id(f"{SITE}/first@example.org/corolla")


def test_damage_that_is_named_after_a_contact_is_kept_as_a_flag():
    car = storable(Listing("1", title="Kia Rio, call Firstname, faulty gearbox"))
    assert (car.title, car.flags) == ("Kia Rio", ("damaged",))
