"""Sending plain text to the Apprise targets in FORECOURT_NOTIFY."""

import hashlib
import re
from dataclasses import dataclass

from forecourt.settings import Settings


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

    def send(self, title: str, body: str) -> bool:
        from apprise import Apprise, NotifyFormat, OverflowMode

        services = Apprise(self.url)
        for service in services:
            # A service that refused a long digest would hold up every notice behind it.
            if service.overflow_mode == OverflowMode.UPSTREAM:
                service.overflow_mode = OverflowMode.SPLIT
        # Declared as text, so that Apprise escapes it for services that show HTML.
        return bool(services.notify(title=title, body=body, body_format=NotifyFormat.TEXT))


def targets() -> list[Target]:
    listed = Settings().notify
    # A comma separates targets only before a scheme: inside a URL it separates recipients.
    urls = re.split(r"\s*,?\s+|,(?=\w+://)", listed.get_secret_value()) if listed else []
    return [Target(url) for url in dict.fromkeys(urls) if url]


def send_now(title: str, body: str) -> None:
    for target in targets():
        target.send(title, body)
