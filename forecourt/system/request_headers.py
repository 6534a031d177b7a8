"""Checks of a request's Host and Origin headers, for the web page and for Prefect's server.

Both listen on loopback, which keeps other machines out. It does not keep out another site's page that is open
in the user's browser, so they also check the headers that the browser sets and a page cannot.
"""

import ipaddress
from collections.abc import Mapping
from urllib.parse import urlsplit


def has_loopback_host(headers: Mapping[str, str]) -> bool:
    """Whether the Host header names this machine, as `localhost:8000`, `127.0.0.1` and `[::1]` do.

    Another site can point a name of its own at 127.0.0.1 (DNS rebinding), but the browser then sends that
    name.
    """
    name = _host_name(headers.get("host", ""))
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"


def has_foreign_origin(headers: Mapping[str, str]) -> bool:
    """Whether the Origin header names another host or port than the one that the request is for.

    A request without the header passes, since programs such as curl send none.
    """
    return "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host")


def _host_name(host: str) -> str:
    """Return a Host header's name in lower case and without its port, or "" if it is malformed."""
    try:
        parts = urlsplit(f"http://{host}")
        is_plain = host.isprintable() and parts.port != 0 and parts.username is None
    except ValueError:
        return ""
    return (parts.hostname or "") if is_plain else ""
