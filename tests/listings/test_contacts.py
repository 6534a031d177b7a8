import pytest

from forecourt.listings.contacts import MASK, mask_contacts, without_contacts


@pytest.mark.parametrize(
    "contact",
    [
        "+36 30 123 4567",
        "0532 123 45 67",
        "07700 900123",
        "(212) 555-0123",
        "612 345 678",
        "555.867.5309",
        "anna@example.org",
        "https://example.org/a?b=1",
        "example-motors.co.uk",
        "WVWZZZ1KZAW123456",
        "AB12 CDE",
        "34 ABC 123",
        "KLM-482",
        "AB-123-CD",
    ],
)
def test_contact_details_are_masked(contact):
    assert mask_contacts(f"Golf {contact} clean") == f"Golf {MASK} clean"


@pytest.mark.parametrize(
    "title",
    [
        "A3 35 TDI 150",
        "XC60 AWD",
        "GLC-220 d",
        "X1 20 IA 192 CV",
        "320d 05/2019 150000 km",
        "2015 150 000 km",
        "2008 1.6 HDi",
        "Silverado Reg Cab 119 WB",
        "Fiesta 69 plate 5dr",
        "Focus 2019 reg 45k miles",
        "XC60 Volvo On Call R-Design",
        "BR-V 2019 ECO-G 100",
        "Corsa E-Call, Navi/Tel/LED",
    ],
)
def test_trims_and_figures_are_left_alone(title):
    assert without_contacts(title) == title


@pytest.mark.parametrize(
    "ending",
    [
        "call Firstname Surname",
        "- WhatsApp Firstname",
        "@first_cars",
        "tel. Firstname 20 12 34 56",
        "555.867.5309 Firstname",
        "(first (at) example.org)",
        "| first@example.org Firstname",
    ],
)
def test_a_title_is_cut_where_it_tells_how_to_reach_the_seller(ending):
    assert without_contacts(f"Corolla 1.8 {ending}") == "Corolla 1.8"


@pytest.mark.parametrize("start", ["Firstname 040 123 4567", "Call Firstname now!"])
def test_a_title_that_starts_with_the_seller_keeps_the_car(start):
    assert without_contacts(f"{start} Kia Rio 1.2") == "Kia Rio 1.2"


@pytest.mark.parametrize(
    "plate", ["reg qzx-482", "plate ZQW 483", "Kennzeichen: m-ab 123", "reg no ab12 cde"]
)
def test_whatever_is_labelled_as_a_plate_is_masked(plate):
    masked = without_contacts(f"Corolla {plate} Active")
    assert masked.endswith(f" {MASK} Active")
    assert not any(map(str.isdigit, masked))
