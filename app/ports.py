"""Opening the port of one of our servers."""

import errno
import socket

from forecourt.errors import ForecourtError


class PortTaken(ForecourtError):
    pass


def open_port(address: tuple, option: str, family: int = socket.AF_INET) -> socket.socket:
    """`option` is the one with which a user chooses another."""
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
