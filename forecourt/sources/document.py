"""A fetched or saved page, and the limits on what is read."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from bs4 import UnicodeDammit
from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_to_unicode

from forecourt.sources.page import PageError
from forecourt.sources.saved_files import unpack
from forecourt.sources.urls import absolute, site_of

# The largest real page seen has 0.6 MB.
MAX_PAGE_BYTES = 10_000_000
# Building an HTML tree takes time that grows with the square of its depth. Real pages leave under 500 open.
MAX_OPEN_TAGS = 25_000
# It also grows with the square of the attributes in one tag. Real tags have under 50.
MAX_ATTRIBUTES = 2_000
# A row nested in other rows is read once for each of them. Real pages are under 50 elements deep.
MAX_ELEMENT_DEPTH = 200
# Real data blocks nest about a dozen levels deep.
MAX_JSON_DEPTH = 100

TOO_LARGE = f"The page is larger than the limit of {MAX_PAGE_BYTES // 1_000_000} MB."
TOO_DEEP = f"The page's data nests deeper than the limit of {MAX_JSON_DEPTH} levels."

_TAG = re.compile(r"<(/?)([a-zA-Z][\w-]*)")
# These hold nothing, and so are never closed.
_VOID = {"img", "br", "hr", "input", "meta", "link", "source", "wbr", "col", "area"}
_WHOLE_PAGE = re.compile(r"<(?:!doctype|html)\b", re.I)
_PAGE_END = re.compile(r"</(?:body|html)\b", re.I)
# Matches up to the last end tag of a block. Inline tags do not count, since a price can run on past the end
# of a `span`.
_UP_TO_LAST_BLOCK = re.compile(
    r".*</(?:div|p|li|ul|ol|dl|dd|td|tr|table|h\d|article|section|main|script)>", re.I | re.S
)
_ANY_TAG = re.compile(r"</[a-zA-Z]\w{0,20}>|<(?:html|body|div|br|p|script|meta)\b", re.I)
_LONG_TAG = re.compile(rf"<[a-zA-Z][^<>]{{{2 * MAX_ATTRIBUTES},}}+")
_QUOTED = re.compile(r"""'[^']*'?|"[^"]*"?""")
_LONGEST_TAG = 5_000
_FEWEST_OWN_LINKS = 3
_SAVED_FROM = re.compile(r"<!--\s*(?:saved from url=\(\d+\)|Page saved with SingleFile\s+url:\s*)(\S+)")
_BASE = re.compile(r"<(?:base|BASE)\s")
_OPENING = re.compile(r"\s*(?=[\[{])")
# Sites print raw line breaks inside JSON strings, and browsers' readers put up with it.
_DECODER = json.JSONDecoder(strict=False)


@dataclass(frozen=True)
class Document:
    text: str
    # Empty for a saved page whose address is not known.
    url: str = ""

    @classmethod
    def decode(cls, body: bytes, url: str = "", content_type: str | None = None) -> Self:
        if len(body) > MAX_PAGE_BYTES:
            raise PageError(TOO_LARGE)
        return cls(html_to_unicode(content_type, body)[1], url)

    @classmethod
    def decode_saved(cls, body: bytes, url: str = "") -> Self:
        """Decode a page that was saved to a file.

        UTF-8 is tried first, whatever the page declares: programs that save a page as UTF-8 leave the site's
        own declaration in it.
        """
        saved = unpack(body)
        if len(saved.page) > MAX_PAGE_BYTES:
            raise PageError(TOO_LARGE)
        encodings = ["utf-8", saved.encoding] if saved.encoding else ["utf-8"]
        text = UnicodeDammit(saved.page, user_encodings=encodings, is_html=True).unicode_markup
        return cls(text or "", url or absolute(saved.url) or "")

    @cached_property
    def tree(self) -> LexborHTMLParser:
        if self.text.count("<") > MAX_OPEN_TAGS:
            _refuse_open_tags(self.text)
        _refuse_many_attributes(self.text)
        tree = LexborHTMLParser(_without_broken_end(self.text))
        if tree.css_first("* > " * MAX_ELEMENT_DEPTH + "*"):
            raise PageError(f"The page's elements nest deeper than the limit of {MAX_ELEMENT_DEPTH} levels.")
        return tree

    @cached_property
    def is_plain_text(self) -> bool:
        return not _ANY_TAG.search(self.text)

    @cached_property
    def address(self) -> str:
        """Where the page came from or, failing that, where it says that it lives."""
        saved_from = _SAVED_FROM.search(self.text, 0, 2_000)
        return self.url or absolute(saved_from and saved_from[1]) or self.canonical or ""

    @cached_property
    def base(self) -> str:
        """The address against which the page's relative links are resolved."""
        tag = _BASE.search(self.text) and self.tree.css_first("base[href]")
        return (tag and absolute(tag.attributes.get("href"), self.address)) or self.address

    @cached_property
    def canonical(self) -> str | None:
        for selector, name in (("link[rel=canonical]", "href"), ("meta[property='og:url']", "content")):
            node = self.tree.css_first(selector)
            if node and (url := absolute(node.attributes.get(name), self.url)):
                return url
        return None

    @cached_property
    def linked_site(self) -> str:
        """An address on the site that most of its links lead to, or else empty.

        A copied selection does not say where it comes from, but the browser writes all its links out in full.
        """
        links = [node.attributes.get("href") or "" for node in self.tree.css("a[href]")]
        sites = Counter(
            site_of(url) if (url := absolute(link)) else "" for link in links if not link.startswith("#")
        )
        site, count = next(iter(sites.most_common(1)), ("", 0))
        return f"https://{site}/" if site and count >= _FEWEST_OWN_LINKS and 2 * count > sites.total() else ""

    def tags_with(self, pattern: str) -> Iterator[tuple[str, int]]:
        """Yield each opening tag that holds the pattern, with the position of its end.

        Tags in comments are skipped. This is far quicker than building the tree.
        """
        searched = last_tag = 0
        in_comment = False
        for found in re.finditer(pattern, self.text):
            start, searched = self.text.rfind("<", searched, found.start()), found.end()
            end = self.text.find(">", start, start + _LONGEST_TAG) + 1 if start >= 0 else 0
            if end <= found.end():
                continue
            opened, closed = (self.text.rfind(mark, last_tag, start) for mark in ("<!--", "-->"))
            last_tag, in_comment = end, in_comment if opened == closed else opened > closed
            if not in_comment:
                yield self.text[start:end], end

    def json_after(self, pattern: str) -> Any:
        """The JSON value that follows the pattern's first match, or None. It needs no HTML tree."""
        found = re.search(pattern, self.text)
        return read_json(self.text, found.end()) if found else None


def _without_broken_end(text: str) -> str:
    """Drop the unfinished last block of a page that breaks off.

    A download that stops inside '€15,590' must not give a price of 15.
    """
    has_ended = _PAGE_END.search(text, max(len(text) - 200, 0)) or not _WHOLE_PAGE.search(text, 0, 2_000)
    whole = None if has_ended or _PAGE_END.search(text) else _UP_TO_LAST_BLOCK.match(text)
    return whole[0] if whole else text


def _refuse_many_attributes(text: str) -> None:
    # A long tag is the last to begin in its stretch of the text, so few tags need a look.
    for stretch in range(0, len(text), MAX_ATTRIBUTES):
        start = text.rfind("<", stretch, stretch + MAX_ATTRIBUTES)
        tag = _LONG_TAG.match(text, start) if start >= 0 else None
        if tag and len(_QUOTED.sub(" ", tag[0]).split()) > MAX_ATTRIBUTES:
            raise PageError(f"A tag on the page has more than the limit of {MAX_ATTRIBUTES:,} attributes.")


def _refuse_open_tags(text: str) -> None:
    by_name: Counter[str] = Counter()
    still_open = 0
    for tag in _TAG.finditer(text):
        closes, name = tag.groups()
        if name in _VOID:
            continue
        step = -min(by_name[name], 1) if closes else 1
        by_name[name] += step
        still_open += step
        if still_open > MAX_OPEN_TAGS:
            raise PageError(f"The page leaves more than the limit of {MAX_OPEN_TAGS:,} tags open.")


def read_json(text: str, start: int = 0) -> Any:
    """The object or array that begins at `start`, whatever follows it, or None if it is malformed."""
    opening = _OPENING.match(text, start)
    try:
        return _DECODER.raw_decode(text, opening.end())[0] if opening else None
    except ValueError:
        return None
    except RecursionError:
        raise PageError(TOO_DEEP) from None
