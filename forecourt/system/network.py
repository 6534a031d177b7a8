"""Which addresses are public, and the machine's proxy settings in the spelling that httpx takes."""

import ipaddress
import os
import re
from urllib.request import getproxies

LOOPBACK = "127.0.0.1"


def is_public_address(address: str) -> bool:
    """Whether an IP address is on the open internet, and not of this machine or its network."""
    parsed = ipaddress.ip_address(address)
    return (getattr(parsed, "ipv4_mapped", None) or parsed).is_global and not parsed.is_multicast


def tidy_proxy_variables() -> None:
    """Rewrite the proxy variables so that httpx accepts them, and exempt loopback from the proxy.

    httpx reads them all whenever a client is made, and raises on some that desktops often set, such as
    `socks://`.
    """
    # Asked first, since macOS gives its own settings only while no variable is set.
    proxies = getproxies()
    direct = [host.strip().strip("[]") for host in proxies.pop("no", "localhost").split(",")]
    # httpx cannot read a range of IPv6 addresses, such as fe80::/10.
    direct = [host for host in direct if not ("/" in host and host.count(":") > 1)]
    if direct != ["*"] and LOOPBACK not in direct:
        # A proxy that is set for crawling cannot reach Prefect's server on this machine.
        direct.append(LOOPBACK)
    tidy = {f"{scheme}_proxy": re.sub("^socks://", "socks5://", url) for scheme, url in proxies.items()}
    for name, value in (tidy | {"no_proxy": ",".join(direct)}).items():
        if os.environ.get(name) != value:
            os.environ[name] = value
