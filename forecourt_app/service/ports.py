"""Opening the ports of the web page and of Prefect's server."""

import errno
import ipaddress
import os
import socket

from forecourt.errors import ForecourtError
from forecourt.settings import Settings
from forecourt.sources.urls import is_loopback


class PortTaken(ForecourtError):
    pass


def open_port(address: tuple, option: str, family: int = socket.AF_INET) -> socket.socket:
    """Listen on an address. If its port is taken, the error names `option` as the way to choose another."""
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise PortTaken(
                f"Port {address[1]} is taken: stop what uses it, or give another with {option}."
            ) from None
        raise
    # Connections inherit this. Without it, a small answer waits 40 ms for its header to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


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


def listen_for_prefect(host: str, port: int) -> socket.socket:
    # Whoever can reach a work pool's server can have its workers run any command.
    if not is_loopback(f"http://{host}") and not os.environ.get("PREFECT_API_AUTH_STRING"):
        raise ForecourtError(
            f"Others could reach Prefect on {host}: set PREFECT_API_AUTH_STRING to user:password."
        )
    return open_port((host, port), "--prefect-port")
