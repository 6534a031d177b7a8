"""Takes the page out of what a browser saves: plain HTML, a single-file save, or any of them gzipped."""

import email
import email.policy
import gzip
import io
import plistlib
import re
import zlib
from email.message import EmailMessage
from typing import NamedTuple
from xml.parsers.expat import ExpatError

from forecourt.sources.page import PageError

# A single-file save holds the page's pictures too.
MAX_SAVED_BYTES = 100_000_000
SINGLE_FILE_SUFFIXES = (".mhtml", ".mht", ".webarchive")
_GZIP = b"\x1f\x8b"
_MIME_HEADERS = re.compile(rb"(?i)(?:[\w-]+:[^\n]*\n|[ \t][^\n]*\n){0,50}?content-type: ?multipart/related")
_DAMAGED = "The saved page is damaged: save it again."


class SavedFile(NamedTuple):
    page: bytes
    # What a single-file save records of the page.
    url: str = ""
    encoding: str | None = None


def unpack(saved: bytes) -> SavedFile:
    if saved.startswith(_GZIP):
        try:
            saved = gzip.GzipFile(fileobj=io.BytesIO(saved)).read(MAX_SAVED_BYTES + 1)
        except (OSError, EOFError, zlib.error):
            raise PageError(_DAMAGED) from None
    if len(saved) > MAX_SAVED_BYTES:
        raise PageError(f"The saved page is larger than the limit of {MAX_SAVED_BYTES // 1_000_000} MB.")
    if is_webarchive(saved):
        return _from_webarchive(saved)
    return _from_mhtml(saved) if is_mhtml(saved) else SavedFile(saved)


def is_mhtml(saved: bytes) -> bool:
    return _MIME_HEADERS.match(saved, 0, 20_000) is not None


def is_webarchive(saved: bytes) -> bool:
    return saved.startswith(b"bplist") or (saved.startswith(b"<?xml") and b"<plist" in saved[:300])


def _from_mhtml(saved: bytes) -> SavedFile:
    """Unpack what Chrome and Edge save: a MIME message whose first HTML part is the page."""
    try:
        message: EmailMessage = email.message_from_bytes(saved, policy=email.policy.default)
        page = next(part for part in message.walk() if part.get_content_type() == "text/html")
        body = page.get_payload(decode=True)
    except (StopIteration, RecursionError, ValueError, LookupError):
        raise PageError(_DAMAGED) from None
    address = "".join(str(page.get("Content-Location", "")).split())
    return SavedFile(body if isinstance(body, bytes) else b"", address, page.get_content_charset())


def _from_webarchive(saved: bytes) -> SavedFile:
    """Unpack what Safari saves: a property list."""
    try:
        main = plistlib.loads(saved)["WebMainResource"]
        body, encoding = main["WebResourceData"], main.get("WebResourceTextEncodingName")
        address = main.get("WebResourceURL", "")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, ExpatError):
        raise PageError(_DAMAGED) from None
    if not isinstance(body, bytes):
        raise PageError(_DAMAGED)
    return SavedFile(body, str(address), encoding and str(encoding))
