"""Sending plain text to Apprise targets."""

import hashlib
import json
import math
import os
import re
import subprocess
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import parse_qs

from forecourt.errors import ForecourtError
from forecourt.settings import Settings
from forecourt.system.processes import python

if TYPE_CHECKING:
    from apprise import NotifyBase

ANSWER_SECONDS = 30.0
# The characters of markup that Apprise may put around a title.
_MARKUP = 16
WEB_SCHEMES = (
    *("ntfys", "ntfy", "mailtos", "tgram", "pover", "gotifys", "gotify"),
    *("discord", "slack", "jsons", "json"),
)
WEB_PARAMETERS = (
    *("to", "from", "name", "user", "pass", "smtp"),
    *("mode", "token", "auth", "priority", "overflow"),
)
LONGEST_URL = 1_000


@dataclass(frozen=True)
class Target:
    url: str = field(repr=False)
    # One that was given through the web page may lead only to public hosts.
    public_only: bool = False

    @property
    def url_hash(self) -> str:
        """Names the target without its token."""
        return hashlib.sha256(self.url.encode()).hexdigest()[:16]

    @property
    def service(self) -> str | None:
        """The service's name, such as Telegram, or None if Apprise cannot read the URL."""
        from apprise import Apprise

        return next((str(known.service_name) for known in Apprise(self.url)), None)

    def fits(self, title: str, body: str) -> bool:
        """Whether a notice fits into one message. It always does if the URL sets Apprise's `overflow`."""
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
        if self.public_only:
            return _send_guarded(self.url, title, body)
        from apprise import Apprise, NotifyFormat, OverflowMode

        services = Apprise(self.url)
        for service in services:
            # An answer that comes too late counts as a failure, and the notice is sent twice.
            service.socket_read_timeout = max(service.socket_read_timeout, ANSWER_SECONDS)
            # A long notice is cut short. If the service refused it, it would hold up those behind it; and if
            # it were split, it could fail halfway.
            if not self._sets_overflow:
                service.overflow_mode = OverflowMode.TRUNCATE
        # Declared as text, so that Apprise escapes it for services that show HTML.
        return bool(services.notify(title=title, body=body, body_format=NotifyFormat.TEXT))

    @property
    def _sets_overflow(self) -> bool:
        return bool(re.search(r"[?&]overflow=", self.url, re.IGNORECASE))


def targets_in_settings() -> list[Target]:
    listed = Settings().notify
    # A comma separates targets only before a scheme: inside a URL it separates recipients.
    urls = re.split(r"\s*,?\s+|,(?=\w+://)", listed.get_secret_value()) if listed else []
    return [Target(url) for url in dict.fromkeys(urls) if url]


def target_from_web(url: str) -> Target:
    """Check an Apprise URL that was given on the web page, and return it as a target.

    Some of Apprise's services and parameters read files or run programs, so only a few are allowed. No error
    message repeats the URL, which holds a secret.
    """
    url = url.strip()
    scheme = url.partition("://")[0].lower()
    parameters = parse_qs(url.partition("?")[2].replace(";", "&"), keep_blank_values=True)
    if scheme not in WEB_SCHEMES or len(url) > LONGEST_URL or len(url.split()) > 1 or url.count("://") > 1:
        raise ForecourtError(
            f"Give one address that starts with {', '.join(f'{s}://' for s in WEB_SCHEMES)}."
        )
    if not parameters.keys() <= set(WEB_PARAMETERS):
        raise ForecourtError(f"After its ?, an address may set only {', '.join(WEB_PARAMETERS)}.")
    if any("insecure" in mode.lower() for mode in parameters.get("mode", [])):
        raise ForecourtError("E-mail must go over TLS, or its password could be read on the way.")
    if not url.isprintable() or Target(url).service is None:
        raise ForecourtError("That address is incomplete or misspelt: compare it with the examples.")
    return Target(url, public_only=True)


def _send_guarded(url: str, title: str, body: str) -> bool:
    """Send a notice through `guarded_sender`, which connects only to public hosts.

    It runs as a process of its own, because its guard applies to every connection that the process makes.
    """
    # A proxy would connect on the sender's behalf, where the guard cannot see.
    environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    with suppress(subprocess.TimeoutExpired):
        sent = subprocess.run(
            python("forecourt.system.guarded_sender"),
            input=json.dumps([url, title, body]).encode(),
            capture_output=True,
            env=environment | {"NO_PROXY": "*"},
            timeout=4 * ANSWER_SECONDS,
        )
        return sent.returncode == 0
    return False
