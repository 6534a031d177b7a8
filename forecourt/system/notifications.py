"""Sending plain text to the Apprise targets in FORECOURT_NOTIFY."""

import hashlib
import math
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from forecourt.settings import Settings

if TYPE_CHECKING:
    from apprise import NotifyBase

ANSWER_SECONDS = 30.0
# What Apprise may put around a title.
_MARKUP = 16


@dataclass(frozen=True)
class Target:
    url: str

    @property
    def url_hash(self) -> str:
        """Names the target without its token."""
        return hashlib.sha256(self.url.encode()).hexdigest()[:16]

    @property
    def service(self) -> str | None:
        """None if Apprise cannot read the URL."""
        from apprise import Apprise

        return next((str(known.service_name) for known in Apprise(self.url)), None)

    def fits(self, title: str, body: str) -> bool:
        """Whether it goes as one whole message, or the URL says what to do if it does not."""
        from apprise import Apprise, NotifyFormat
        from apprise.conversion import convert_between

        def fits_into(service: "NotifyBase") -> bool:
            text = f"{title}\r\n{body}"
            sent = convert_between(NotifyFormat.TEXT, service.resolve_format(NotifyFormat.TEXT), text)
            size = len(sent.encode()) if service.maxlen_in_bytes else len(sent)
            most_lines = service.body_max_line_count or math.inf
            return size + _MARKUP <= service.body_maxlen and len(text.splitlines()) <= most_lines

        return self._sets_overflow or all(map(fits_into, Apprise(self.url)))

    def send(self, title: str, body: str) -> bool:
        from apprise import Apprise, NotifyFormat, OverflowMode

        services = Apprise(self.url)
        for service in services:
            # An answer that comes too late counts as a failure, and the notice is sent twice.
            service.socket_read_timeout = max(service.socket_read_timeout, ANSWER_SECONDS)
            # A refused notice would hold up those behind it, and a split one can fail halfway.
            if not self._sets_overflow:
                service.overflow_mode = OverflowMode.TRUNCATE
        # Declared as text, so that Apprise escapes it for services that show HTML.
        return bool(services.notify(title=title, body=body, body_format=NotifyFormat.TEXT))

    @property
    def _sets_overflow(self) -> bool:
        return bool(re.search(r"[?&]overflow=", self.url, re.IGNORECASE))


def targets() -> list[Target]:
    listed = Settings().notify
    # A comma separates targets only before a scheme: inside a URL it separates recipients.
    urls = re.split(r"\s*,?\s+|,(?=\w+://)", listed.get_secret_value()) if listed else []
    return [Target(url) for url in dict.fromkeys(urls) if url]


def send_now(title: str, body: str) -> None:
    for target in targets():
        target.send(title, body)
