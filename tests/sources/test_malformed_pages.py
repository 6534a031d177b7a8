"""Whatever a page holds, a source gives storable listings or a PageError."""

import json
import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forecourt.crawling.records import page_from, page_record
from forecourt.listings.record import to_frame
from forecourt.sources.document import MAX_PAGE_BYTES, Document
from forecourt.sources.page import Page, PageError
from forecourt.sources.registry import read_saved_page, source_for_page, source_named
from tests.sources.samples import BY_SOURCE

SAMPLES = [
    pytest.param(source, text, id=f"{source}-{number}")
    for source, texts in BY_SOURCE.items()
    for number, text in enumerate(texts)
]
ODD_VALUES = [
    *("null", "true", "-1", "1e999", "NaN", "[]", "{}", "[[]]", "[null]", '{"@id":{}}', '[{"@type":[1]}]'),
    *map(json.dumps, ["", "\0", "\ud83d", "²", "http://[", "//:x", "0000-00-00", "9" * 5_000, 10**400]),
]
JSON_VALUE = re.compile(r'(?<=": )(?:"[^"]*"|[\d.]+|true|\{[^{}]*\}|\[[^\[\]]*\])')


def check(source, text):
    for url in ("https://cars.example/cars", ""):
        document = Document(text, url)
        with suppress(PageError):
            source_for_page(document)
            # Not `read`, which would turn a parser's slip into a PageError.
            page = source_named(source).parse(document) or Page(())
            stored = json.dumps(page_record(page), allow_nan=False, ensure_ascii=False).encode()
            assert not re.search(rb"(?<!\\)\\u0000", stored)
            assert all(row.id for row in page_from(json.loads(stored)).listings)
            source_named(source).split(url, page)


@pytest.mark.parametrize(("source", "text"), SAMPLES)
@given(data=st.data())
def test_a_page_cut_or_changed_anywhere_is_read_or_refused(source, text, data):
    start = data.draw(st.integers(0, len(text)))
    end = data.draw(st.sampled_from([start, start + 1, start + 12, len(text)]))
    check(source, text[:start] + data.draw(st.text(max_size=6) | st.sampled_from(ODD_VALUES)) + text[end:])


@pytest.mark.parametrize(
    ("source", "text"), [sample for sample in SAMPLES if JSON_VALUE.search(sample.values[1])]
)
def test_any_json_value_may_be_of_any_type(source, text):
    for found in JSON_VALUE.finditer(text):
        for odd in ODD_VALUES:
            check(source, text[: found.start()] + odd + text[found.end() :])


@pytest.mark.parametrize(("source", "text"), SAMPLES)
def test_a_sample_is_recognised_and_fits_the_listing_columns(source, text):
    assert source_for_page(Document(text)).name == source
    assert to_frame(source_named(source).read(Document(text)).listings)["id"].is_unique


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (" " * (MAX_PAGE_BYTES + 1), "10 MB"),
        ("<div>" * 500_000 + "</div>" * 500_000, "25,000 tags"),
        ("<table><tr><td>" * 60, "200 levels"),
        ("<a " + " ".join(f"a{n}" for n in range(100_000)) + ">", "2,000 attributes"),
        ('<script type="application/ld+json">' + "[" * 101 + "{}" + "]" * 101, "100 levels"),
        ('<script type="application/ld+json">' + "[" * 500_000, "100 levels"),
        ('<script id="__NEXT_DATA__">' + '{"a":' * 500_000, "100 levels"),
    ],
    ids=["size", "tags", "elements", "attributes", "json-ld", "far deeper", "data block"],
)
def test_a_page_past_a_limit_is_refused_by_name(text, limit, tmp_path):
    (tmp_path / "page.html").write_text(text)
    with pytest.raises(PageError, match=f"page.html: .*limit of {limit}"):
        read_saved_page(tmp_path / "page.html")
