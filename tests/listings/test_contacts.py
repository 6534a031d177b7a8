import pytest

from forecourt.listings.contacts import MASK, mask_contacts


@pytest.mark.parametrize(
    "contact",
    [
        "+36 30 123 4567",
        "0532 123 45 67",
        "07700 900123",
        "(212) 555-0123",
        "612 345 678",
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
    ],
)
def test_trims_and_figures_are_left_alone(title):
    assert mask_contacts(title) == title
