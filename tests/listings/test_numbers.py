import math

import pytest
from babel.numbers import format_decimal
from hypothesis import given
from hypothesis import strategies as st

from forecourt.listings.currencies import read_currency
from forecourt.listings.numbers import decimal_mark, read_bounds, read_number

NUMBER_LIKE = st.text("0123456789.,' -eEk€\xa0٣²", max_size=30) | st.text(max_size=30)


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("$38,005 ", 38005),
        ("6\xa0355\xa0000 Ft", 6355000),
        ("5.700", 5700),
        ("12.500,-", 12500),
        ("1.234,5", 1234.5),
        ("12'900.50", 12900.5),
        ("1,23,456", 123456),
        ("0.999", 0.999),
        ("2e+05", 200000),
        ("2e+005", 200000),
        ("1e999", None),
        ("45k", 45000),
        ("45000 K.M.", 45000),
        ("45 km", 45),
        ("12,5 tkm", 12500),
        ("430 tūkst.", 430000),
        ("10.03 Lakh", 1003000),
        ("1.125 Crore", 11250000),
        ("23.980¹", 23980),
        ("18´900", 18900),
        ("１２８．５万円", 1285000),
        ("1,250만원", 12500000),
        ("1억 2,500만원", 125000000),
        ("1億2000万円", 120000000),
        ("3万5000km", 35000),
        ("3万5", 35000),
        ("3.5万 2019", 35000),
        ("800千米", 800),
        ("Rp 1.250 juta", 1250000000),
        ("1 tỷ 50 triệu", 1050000000),
        ("1 tỷ 250", 1250000000),
        ("2 van", 2),
        ("₦ 4.5M", 4500000),
        ("Rp 1,2 M", 1200000000),
        ("R$ 45 mil", 45000),
        ("45 mil", 45),
        ("1 crore 20 lakh", 12000000),
        ("١٢٬٥٠٠", 12500),
        ("-500", -500),
        ("12.05.2020", None),
        ("POA", None),
    ],
)
def test_numbers_are_read_as_adverts_write_them(text, number):
    assert read_number(text) == number


def test_the_decimal_mark_settles_only_what_is_ambiguous():
    assert [read_number(text, ".") for text in ("5.700", "1.250.000", "7,4")] == [5.7, 1250000, 7.4]
    assert [decimal_mark(text) for text in ("5.700", "1.250.000", "7,4", "12")] == [None, ",", ",", None]


@pytest.mark.parametrize(
    ("text", "bounds"),
    [
        ("1401 - 1600 cm3", (1401, 1600)),
        ("1200 cm3' e kadar", (None, 1200)),
        ("601 HP ve üzeri", (601, None)),
        ("45-50k", (45_000, 50_000)),
        ("500 - 2k", (500, 2_000)),
        ("1598 cc", (1598, 1598)),
        ("96 kW, 131 LE", (96, 96)),
        ("-", (None, None)),
    ],
)
def test_ranges_keep_both_ends(text, bounds):
    assert read_bounds(text) == bounds


def test_a_shared_sign_is_the_usual_currency_if_it_can_be():
    assert read_currency("$5", "CAD") == "CAD"
    assert read_currency("$5", "EUR") == "USD"
    assert read_currency("US$5", "CAD") == "USD"
    assert read_currency("5 000 TOP price", "EUR") is None


@given(st.integers(0, 10**11), st.sampled_from(["en", "de", "fr", "es", "en_IN", "hu", "tr"]), st.booleans())
def test_any_locale_s_amount_reads_back(cents, locale, whole):
    number = cents // 100 if whole else cents / 100
    assert read_number(format_decimal(number, locale=locale)) == number


@given(NUMBER_LIKE, st.sampled_from([None, ".", ","]))
def test_any_text_gives_finite_numbers_or_none(text, decimal):
    assert all(
        n is None or math.isfinite(n) for n in (read_number(text, decimal), *read_bounds(text, decimal))
    )
    assert decimal_mark(text) in (None, ".", ",")
