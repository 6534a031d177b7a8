"""Which network addresses a visitor of the web page may make this machine connect to."""

import ipaddress


def is_public_address(address: str) -> bool:
    """Whether an IP address is on the open internet, and not of this machine or its network."""
    parsed = ipaddress.ip_address(address)
    return (getattr(parsed, "ipv4_mapped", None) or parsed).is_global and not parsed.is_multicast
