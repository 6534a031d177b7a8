import pandas as pd
import pytest

from forecourt.listings.snapshot import Kind
from forecourt.valuation.deals import merit
from tests.trained_market import LAST_DAY, on_offer, rated, show, typical_car

pytestmark = pytest.mark.usefixtures("trained_market")


def deals(cli, *options):
    return cli("deals", "--format", "csv", *options).rows


def test_deals_are_the_exported_listings_that_are_rated_better_than_fair(cli):
    exported, found = cli("export", "listings").rows, deals(cli)
    verdicts = ("suspiciously low", "great", "good")
    cheap = exported[exported["rating"].isin(verdicts)].query("status == 'live'")
    assert list(found.columns) == list(exported.columns)
    assert len(found) > 50
    assert set(found["id"]) == set(cheap["id"])


def test_deals_come_in_order_of_merit_and_a_suspicious_one_last(cli):
    bait, adverts = typical_car(), on_offer()
    adverts.loc[bait["id"], "price"] = round(0.45 * bait["price"])
    show(adverts)
    found = deals(cli)
    is_suspicious = found["rating"] == "suspiciously low"
    assert bait["id"] in set(found["id"][is_suspicious])
    assert is_suspicious.is_monotonic_increasing
    merits = pd.Series(merit(rated(), LAST_DAY, usual_odds=0.5), rated().index)
    assert merits[found["id"][~is_suspicious]].is_monotonic_decreasing
    assert list(deals(cli, "--suspicious")["id"]) == list(found["id"][is_suspicious])
    assert list(deals(cli, "--no-suspicious")["id"]) == list(found["id"][~is_suspicious])

    size = int((~is_suspicious).sum()) // 2 + 1
    pages = [deals(cli, "--limit", size, "--page", number) for number in (1, 2, 3, 10**12)]
    assert list(pd.concat(pages)["id"]) == list(found["id"])


def test_filters_ignore_letter_case_and_read_numbers_as_people_write_them(cli):
    everything = deals(cli)
    make, gearbox = everything["make"].mode()[0], everything["gearbox"].mode()[0]
    found = deals(cli, "--make", make.upper(), "--gearbox", gearbox.title(), "--max-mileage", "150 000")
    expected = everything.query("make == @make and gearbox == @gearbox and mileage <= 150000")
    assert len(found) > 0
    assert list(found["id"]) == list(expected["id"])
    assert deals(cli, "--sort", "price", "--no-suspicious")["price"].is_monotonic_increasing
    assert deals(cli, "--model", "No such").empty


def test_names_are_read_as_value_reads_them_and_a_misspelt_one_gets_the_nearest(cli):
    make, model = typical_car()[["make", "model"]]
    found = deals(cli, "--make", make, "--model", model)
    assert list(deals(cli, "--model", model.upper())["id"]) == list(found["id"]) != []
    litres = round(found["engine_cc"].iloc[0] / 1000, 1)
    of_engine = found[(found["engine_cc"] / 1000).round(1) == litres]
    assert list(deals(cli, "--model", f"{model} {litres}")["id"]) == list(of_engine["id"])
    assert deals(cli, "--model", f"{model} 6.0").empty
    for option, typed, meant in [
        ("--make", make[:-2] + make[-1], make),
        ("--model", f"{model}x", f"{make} {model}"),
        ("--fuel", "disel", "diesel"),
    ]:
        assert f"did you mean {meant}" in cli("deals", option, typed).err
    place = found["location"].iloc[0]
    accented = place.upper().replace("O", "Ö").replace("E", "É").replace("A", "Ä")
    assert set(deals(cli, "--location", accented)["location"]) == {place}
    assert "No listing" not in cli("deals", "--make", make, "--max-price", 1).err


def test_a_bad_filter_is_refused_in_a_sentence(cli):
    assert "positive number" in cli("deals", "--max-price", "cheap", fails=True).err
    assert "swap" in cli("deals", "--min-year", 2020, "--max-year", 2010, fails=True).err


def test_a_listing_long_unchecked_is_no_deal(cli):
    checked = on_offer().head(60)
    show(checked, after=20, kind=Kind.SAMPLE)
    assert (rated()["status"] == "missing").sum() > 400
    assert set() < set(deals(cli)["id"]) <= set(checked["id"])


def test_the_table_states_the_date_and_that_there_is_more(cli):
    shown = cli("deals")
    assert len(shown.out.splitlines()) == 22
    assert "as of 2026-06-30" in shown.err
    assert "--page" in shown.err
