"""The socket that the site is served on."""

import ipaddress
import socket

from app.ports import open_port
from forecourt.errors import ForecourtError
from forecourt.settings import Settings


def listen(host: str, port: int) -> socket.socket:
    try:
        # An IPv4 address first, where a name such as localhost has both.
        family, _, _, _, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
    except (socket.gaierror, UnicodeError):
        raise ForecourtError(f"{host!r} is not an address: give --host one such as 127.0.0.1.") from None
    if not ipaddress.ip_address(address[0]).is_loopback and Settings().web_password is None:
        raise ForecourtError(f"Others could reach the page on {host}: set FORECOURT_WEB_PASSWORD first.")
    return open_port(address, "--port", family)


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = "localhost"
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"
