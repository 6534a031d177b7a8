"""Real pages, against the values recorded beside them."""

import gzip
import json
from urllib.parse import unquote

import pytest

from forecourt.listings.names import name_key
from forecourt.listings.normalise import normalise
from forecourt.listings.record import to_frame
from forecourt.listings.vocabulary import read_word
from forecourt.sources.document import Document
from forecourt.sources.page import BlockedError
from forecourt.sources.registry import read_saved_page, source_named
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
    # The values of those sites were recorded from their JSON-LD alone.
    read = read_saved_page(saved, "schema-org" if "jsonld" in path.parent.name else None)
    page = read.page
    assert read.source == ("schema-org" if "jsonld" in path.parent.name else path.parent.name)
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


@pytest.mark.parametrize("path", sorted((DATA / "pages").glob("jsonld-*/*.html")), ids=name_of)
def test_cards_only_add_to_what_a_real_pages_json_ld_says(path):
    linked, whole = (read_saved_page(path, source).page for source in ("schema-org", "any-site"))
    rows = {row.id: row for row in whole.listings}
    assert (whole.is_advert, whole.total, whole.next_url) == (linked.is_advert, linked.total, linked.next_url)
    for row in linked.listings:
        for name in ("price", "currency", "make", "model", "year", "mileage", "fuel", "gearbox"):
            assert getattr(row, name) in (None, getattr(rows[row.id], name)), name


RESULT_PAGES = sorted((DATA / "results").glob("*/*.html.gz"))


@pytest.mark.slow
@pytest.mark.parametrize("path", RESULT_PAGES, ids=name_of)
def test_a_site_without_a_source_is_read_and_no_figure_is_wrong(path):
    truth = json.loads(path.with_name(path.name.replace("html.gz", "expected.json")).read_text("utf-8"))
    page = source_named("any-site").read(
        Document.decode_saved(gzip.decompress(path.read_bytes()), truth["url"])
    )
    rows, right = {unquote(row.url): row for row in page.listings}, 0
    for advert in truth["adverts"]:
        by_id = (row for url, row in rows.items() if str(advert["id"]) in url)
        row = rows.get(unquote(advert["url"])) or next(by_id, None)
        stated = [name for name in ("price", "year", "mileage") if row and advert[name] is not None]
        assert all(getattr(row, name) in (None, advert[name]) for name in stated), advert
        right += bool(row) and all(getattr(row, name) == advert[name] for name in stated)
    assert right >= 0.85 * len(truth["adverts"])
    assert len(rows) <= 1.05 * len(truth["adverts"])
    assert page.total in (None, truth["total"])
    assert page.next_url == truth["next_url"]
