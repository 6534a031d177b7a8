"""Real pages, against the values recorded beside them."""

import json

import pytest

from forecourt.listings.names import name_key
from forecourt.listings.normalise import normalise
from forecourt.listings.record import to_frame
from forecourt.listings.vocabulary import read_word
from forecourt.sources.page import BlockedError
from forecourt.sources.registry import read_saved_page
from tests.shared_data import DATA, needs_data

pytestmark = needs_data

EXPECTED = sorted((DATA / "pages").glob("*/*.expected.json"))
COLUMNS = {"listing_id": "id", "seller_type": "seller", "posted_date": "posted"}
PLAIN = "listing_id price currency year month mileage engine_cc seller_type posted_date heavy_damage"
# The recorded words that Forecourt spells another way.
WORDS = {
    "petrol+lpg": ["lpg"],
    "single-speed": ["automatic"],
    "automatic or semi-automatic": ["automatic", "semi_automatic"],
}
STATES = {"replaced": "changed", "unspecified": None}
PANELS = {"boot_lid": "trunk", "bonnet": "hood"}
# Recorded from the markup of pages whose JSON-LD does not hold them.
ONLY_IN_MARKUP = {
    "jsonld-polovniautomobili/detail-1": {"equipment_count", "seller_type"},
    "jsonld-polovniautomobili/detail-2": {
        "equipment_count",
        "seller_type",
        "price",
        "currency",
        "gearbox",
        "engine_cc",
    },
    "jsonld-polovniautomobili/search-1": {"total_claimed"},
}


def name_of(path):
    return f"{path.parent.name}/{path.name.removesuffix('.expected.json')}"


def check(listing, expected):
    frame = normalise(to_frame([listing]), listing.currency or "XXX", listing.unit or "km")
    row = frame.astype(object).where(frame.notna(), None).iloc[0].to_dict()
    row |= {"currency": listing.currency, "posted": listing.posted and listing.posted.isoformat()}
    stated = {key: value for key, value in expected.items() if value is not None}
    for key in set(PLAIN.split()) & set(stated):
        assert row[COLUMNS.get(key, key)] == stated[key], key
    for key in {"price", "year", "mileage", "model", "fuel"} & (set(expected) - set(stated)):
        assert row[key] is None, key
    for key in {"make", "model", "trim"} & set(stated):
        assert name_key(row[key]) == name_key(stated[key]), key
    for key in {"fuel", "gearbox", "body", "condition"} & set(stated):
        assert row[key] in WORDS.get(stated[key], [stated[key]]), key
    for key in ("fuel", "gearbox"):
        if f"{key}_raw" in stated:
            assert row[key] == read_word(key, stated[f"{key}_raw"]), key
    check_details(listing, stated)


def check_details(listing, stated):
    assert listing.unit == stated.get("mileage_unit", listing.unit)
    assert listing.power_hp == stated.get("power", {"hp": listing.power_hp})["hp"]
    assert len(listing.equipment) == stated.get("equipment_count", len(listing.equipment))
    assert ("without_vat" in listing.flags) == stated.get("price_excludes_vat", False)
    if "insurance_claim_total" in stated:
        assert listing.extras["insurance_claims"] == str(stated["insurance_claim_total"])
    for panel, state in stated.get("panel_states", {}).items():
        ours = PANELS.get(panel) or "_".join(reversed(panel.split("_")))
        assert listing.panels.get(f"panel_{ours}") == STATES.get(state, state), panel


@pytest.mark.parametrize("path", EXPECTED, ids=name_of)
def test_a_saved_page_gives_its_recorded_values(path):
    expected = json.loads(path.read_text(encoding="utf-8"))
    [saved] = set(path.parent.glob(path.name.replace("expected.json", "*"))) - {path}
    if expected["kind"] == "challenge":
        with pytest.raises(BlockedError):
            read_saved_page(saved)
        return
    held = set(expected) - ONLY_IN_MARKUP.get(name_of(path), set())
    if "jsonld_has" in expected:
        held = {"listing_id", "kind", *expected["jsonld_has"]}
    expected = {key: expected[key] for key in held}
    read = read_saved_page(saved)
    page = read.page
    assert read.source == ("any-site" if "jsonld" in path.parent.name else path.parent.name)
    assert page.is_advert == (expected["kind"] == "detail")
    if page.is_advert:
        check(*page.listings, expected)
        return
    assert len(page.listings) == expected["advert_count"]
    assert page.total == expected.get("total_claimed")
    following = expected["next_page"]
    assert page.next_url.endswith(str(following)) if following else page.next_url is None
    ids = [row.id for row in page.listings]
    assert ids == expected.get("listing_ids", ids)
    check(page.listings[0], expected["first"])
    check(page.listings[-1], expected["last"])
    for listing, advert in zip(page.listings, expected.get("adverts", []), strict=False):
        check(listing, advert)
