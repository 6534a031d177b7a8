"""Web addresses: hosts, query parameters and page numbers."""

import ipaddress
import re
from functools import lru_cache
from urllib.parse import parse_qsl, quote, unquote, unquote_plus, urljoin, urlsplit

from forecourt.errors import ForecourtError

# Twice the longest search address seen, and about what web servers accept.
MAX_URL_LENGTH = 4_000

_PAGE_WORDS = "page|paged|pg|pagenumber|pageno|currentpage|seite|pagina|strona|sayfa|oldal|sivu"
PAGE_PARAMETER = re.compile(_PAGE_WORDS, re.I)
_PAGE_IN_PATH = re.compile(rf"/(?:{_PAGE_WORDS})[-/_]?([0-9]{{1,6}})(?:\.html?|/)?$", re.I)
_TAGS = r"utm_\w+|\w*clid|source|(?:search|query|session)_?id"
# `ref` is not among the tags above, because some dealers' sites keep the advert's number in it.
TRACKING = f"{_TAGS}|ref"
# Parameters that do not identify an advert, although they may differ between adverts.
NON_IDENTIFYING = rf"{_TAGS}|{_PAGE_WORDS}|pos|position|rank|index|context|\w*token|sid|ts"
# Parameters that order results or track the visitor, and so select no cars.
_NO_FILTER = re.compile(rf"{_PAGE_WORDS}|sort\w*|order\w*|desc|take|size|{TRACKING}", re.I)
# What copies of one address differ in. PostgreSQL indexes by this pattern, so a change needs a migration.
ADDRESS_NOISE = rf"^https?://(?:www\.|m\.)?|#.*|[?&](?:{_TAGS})=[^&#]*|/(?=[?#]|$)|[?&]"
# Most links are this plain, and joining them by hand is ten times quicker than `urljoin`.
_FROM_ROOT = re.compile(r"(?:/[\w-][\w.-]*+)++/?(?:\?[\w=&%.+-]+)?", re.ASCII)
_ORIGIN = re.compile(r"^https?://[^/]*", re.I)
# What a site may add to a path without changing the search: a language or an index file.
_LANGUAGE_PREFIX = re.compile(r"^/[a-z]{2}(?:[-_][a-z]{2})?(?=/|$)")
_INDEX_FILE = re.compile(r"/index\.\w+$")


def absolute(link: str | None, base: str = "") -> str | None:
    """The web address that a link leads to, or None if it is not one."""
    if not link or len(link) > MAX_URL_LENGTH:
        return None
    if _FROM_ROOT.fullmatch(link) and (root := origin(base)):
        return root + link
    try:
        url = link.strip() if link.startswith(("https://", "http://")) else urljoin(base, link.strip())
        parts = urlsplit(url)
        is_web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return None
    return url.partition("#")[0] if is_web and parts.username is None and url.isprintable() else None


@lru_cache(maxsize=64)
def origin(url: str) -> str | None:
    """The scheme, host and port."""
    address = absolute(url) if url.startswith("http") else None
    return address and "{0.scheme}://{0.netloc}".format(urlsplit(address))


def checked(url: str) -> str:
    """Return an address that the user typed, or raise an error if it is not a web address."""
    if address := absolute(url):
        return address
    raise ForecourtError(f"{url[:80]!r} is not a web address: give one that starts with https:// in full.")


def address_key(url: str) -> str:
    """Return a key that is the same with or without `www`, a last slash or tracking parameters."""
    return re.sub(ADDRESS_NOISE, "", url.lower())


def site_of(url: str) -> str:
    return (urlsplit(url).hostname or "").removeprefix("www.")


@lru_cache(maxsize=256)
def host_of(url: str) -> str:
    """One name for a server, with or without www and over http or https. Another port is another host."""
    port = urlsplit(url).port
    return site_of(url) if port in (None, 80, 443) else f"{site_of(url)}:{port}"


def is_loopback(url: str) -> bool:
    try:
        return ipaddress.ip_address(site_of(url)).is_loopback
    except ValueError:
        return site_of(url) == "localhost"


def path_of(url: str) -> str:
    """Return the address's path. This runs for every row, and is ten times quicker than `urlsplit`."""
    return _ORIGIN.sub("", url.partition("#")[0].partition("?")[0])


def parameters(url: str) -> list[tuple[str, str]]:
    return parse_qsl(urlsplit(url).query) if "?" in url else []


def filter_parameters(url: str) -> list[tuple[str, str]]:
    return [(name, value) for name, value in parameters(url) if not _NO_FILTER.fullmatch(name)]


def with_parameter(url: str, name: str, value: object | None) -> str:
    """Sets or, with None, removes one parameter. The others stay as written, repeated ones too."""
    parts = urlsplit(url)
    pairs = [pair for pair in parts.query.split("&") if pair and unquote_plus(pair.split("=")[0]) != name]
    if value is not None:
        pairs.append(f"{quote(name)}={quote(str(value))}")
    return parts._replace(query="&".join(pairs)).geturl()


def with_path(url: str, path: str) -> str:
    return urlsplit(url)._replace(path=path).geturl()


def search_path(url: str) -> str:
    """The path without its page number or last slash."""
    return _PAGE_IN_PATH.sub("", path_of(url)).rstrip("/")


@lru_cache(maxsize=256)
def page_number(url: str) -> int:
    for name, value in parameters(url):
        if PAGE_PARAMETER.fullmatch(name) and re.fullmatch("[0-9]{1,6}", value):
            return int(value)
    in_path = _PAGE_IN_PATH.search(path_of(url))
    return int(in_path[1]) if in_path else 1


def first_page(url: str) -> str:
    """Where a search starts, even if its address was copied from a later page."""
    if page_number(url) <= 1:
        return url
    for name, _ in parameters(url):
        if PAGE_PARAMETER.fullmatch(name):
            url = with_parameter(url, name, None)
    slash = "/" if path_of(url).endswith(("/", ".html")) else ""
    return with_path(url, _PAGE_IN_PATH.sub(slash, path_of(url)))


def same_search(asked: str, reached: str) -> bool:
    """Whether `reached` is a page of the search `asked`: the same path, with none of its filters lost."""
    wanted, found = (unquote(_INDEX_FILE.sub("", search_path(url))).lower() for url in (asked, reached))
    kept = set(filter_parameters(asked.lower())) <= set(filter_parameters(reached.lower()))
    return kept and wanted in (found, _LANGUAGE_PREFIX.sub("", found))
