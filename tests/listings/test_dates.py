import datetime as dt

import pytest
from babel.dates import format_date
from hypothesis import given
from hypothesis import strategies as st

from forecourt.listings.dates import read_date, read_year_month

TODAY = dt.date(2026, 6, 1)
LANGUAGES = ["en_US", "en_GB", "tr", "hu", "de", "pl", "es", "fi", "lv", "nl", "fr", "it", "sr_Latn"]


@pytest.mark.parametrize(
    "text",
    [
        "04 Kasım 2025",
        "2025-11-04T15:03:28.6+02:00",
        "04.11.25 11:52",
        "Nov 4th, 2025",
        "20251104",
        "2025. nov. 4.",
    ],
)
def test_dates_are_read_in_their_usual_spellings(text):
    assert read_date(text) == dt.date(2025, 11, 4)


def test_the_order_settles_only_what_is_ambiguous():
    assert read_date("01/02/2026", day_first=False) == dt.date(2026, 1, 2)
    assert read_date("13/02/2026", day_first=False) == dt.date(2026, 2, 13)
    assert read_date("31/02/2026") is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2019/6", (2019, 6)),
        ("05-2021", (2021, 5)),
        ("2000 maijs", (2000, 5)),
        ("May-19", (2019, 5)),
        ("03/98", (1998, 3)),
        ("65", (1965, None)),
        ("2012 (12 reg)", (2012, None)),
        ("14.03.2018", (2018, 3)),
        ("69 plate", (None, None)),
        ("19/69", (None, None)),
        ("12 years", (None, None)),
        ("new", (None, None)),
    ],
)
def test_a_registration_gives_year_and_month(text, expected):
    assert read_year_month(text, TODAY) == expected


@given(
    st.dates(dt.date(1950, 1, 1), dt.date(2060, 1, 1)),
    st.sampled_from(LANGUAGES),
    st.sampled_from(["long", "full"]),
)
def test_a_date_in_words_reads_back(date, language, length):
    assert read_date(format_date(date, length, locale=language)) == date


@given(st.text("0123456789./-: Tmay²٣", max_size=25) | st.text(max_size=25))
def test_any_text_gives_a_date_or_none(text):
    date = read_date(text)
    assert date is None or 1900 <= date.year < 2100
    assert read_year_month(text, TODAY)[1] in (None, *range(1, 13))
