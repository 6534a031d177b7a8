import pandas as pd
import pytest

from forecourt.listings.flags import flags_in, read_flags
from forecourt.listings.record import Flag

FLAGGED = {
    "Audi A31.6 TDI - TEST LISTING-17": Flag.TEST,
    "Transit Custom £12,000 + VAT": Flag.WITHOUT_VAT,
    "Preis zzgl. MwSt.": Flag.WITHOUT_VAT,
    "**SOLD** more wanted": Flag.SOLD,
    "Sorry, this car has now been sold.": Flag.SOLD,
    "Golf mit Motorschaden": Flag.DAMAGED,
    "Non runner no MOT": Flag.DAMAGED,
    "Eleje sérült": Flag.DAMAGED,
    "Spares or repair": Flag.FOR_PARTS,
    "Mavi plakalı": Flag.FOREIGN_PLATE,
    "Leasingübernahme": Flag.INSTALMENT,
    "F30 M3 dönüşümü yapıldı": Flag.MODIFIED,
    "pērku": Flag.WANTED,
}
HARMLESS = [
    "unfallfrei",
    "Kein Unfallwagen",
    "Unfallfahrzeug: Nein",
    "Sérülésmentes",
    "hasarsız, modifiye yoktur",
    "Ağır hasar kaydı yok",
    "Sold with warranty",
    "Das Auto wird verkauft",
    "VAT included, no VAT to pay",
    "Book a test drive",
    "Finance from £199 per month",
    "We buy accident damaged cars",
    "Never been modified",
]


@pytest.mark.parametrize(("text", "flag"), FLAGGED.items())
def test_small_print_raises_its_flag(text, flag):
    assert read_flags(text) == (flag,)


@pytest.mark.parametrize("text", HARMLESS)
def test_denials_and_sales_talk_raise_nothing(text):
    assert read_flags(text) == ()


def test_a_column_gives_the_same_flags_as_each_text():
    flags = flags_in(pd.Series([*FLAGGED, *HARMLESS, None], dtype="str"))
    assert [each or "" for each in flags] == [*FLAGGED.values(), *[""] * (len(HARMLESS) + 1)]
