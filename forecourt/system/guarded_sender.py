"""Sends one notice, and connects only to public hosts. Its input is [URL, title, body] as JSON.

Apprise makes its own connections and follows redirects. So the guard sits on the sockets themselves, where a
name that resolves differently the second time gains nothing either.
"""

import json
import socket
import sys
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from forecourt.settings import Settings
from forecourt.system.network import is_public_address
from forecourt.system.notifications import Target

# A host that FORECOURT_WEB_PRIVATE_HOSTS lists without a port is allowed on these, as in the crawler.
_WEB_PORTS = (80, 443)


def _exempt_addresses() -> set[tuple[str, int]]:
    exempt = set()
    for host in Settings().private_hosts:
        with suppress(OSError, ValueError):
            parts = urlsplit(f"//{host}")
            for *_, address in socket.getaddrinfo(parts.hostname, None):
                exempt |= {(str(address[0]), port) for port in ([parts.port] if parts.port else _WEB_PORTS)}
    return exempt


def main() -> None:
    url, title, body = json.load(sys.stdin)
    exempt = _exempt_addresses()

    def guard(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "socket.connect":
            address = arguments[1]
            if not isinstance(address, tuple) or not (address[:2] in exempt or is_public_address(address[0])):
                raise ConnectionRefusedError("The address is not public.")

    sys.addaudithook(guard)
    sys.exit(not Target(url).send(title, body))


if __name__ == "__main__":
    main()
