"""One HTTP request, bounded in time and size. It knows nothing of politeness."""

import math
import socket
import ssl
import threading
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies

import httpx

from forecourt.sources.document import MAX_PAGE_BYTES, TOO_LARGE
from forecourt.sources.page import PageError
from forecourt.system.network import is_public_address, tidy_proxy_variables

ROBOT_NAME = "Forecourt"
USER_AGENT = f"{ROBOT_NAME}/{version('forecourt')} (used-car price tracker; obeys robots.txt)"
# For connecting, and for each wait for more of the answer.
SILENCE_SECONDS = 15.0
# For the whole request, since a server that drips bytes is never silent.
DEADLINE_SECONDS = 45.0
_WATCH_SECONDS = 0.25


class OutageError(PageError):
    """A failure that may clear up later in the day, but is not worth retrying at once."""

    may_pass = True


class TransientError(OutageError):
    """A failure that is worth retrying at once, such as a dropped connection or status 503."""


class NotPublicError(PageError):
    def __init__(self, may_pass: bool = False) -> None:
        super().__init__("The address is not public, or leads nowhere: check its spelling.")
        self.may_pass = may_pass


@dataclass(frozen=True)
class Answer:
    status: int
    headers: httpx.Headers
    body: bytes


@cache
def _certificates() -> ssl.SSLContext:
    """Load the certificates once, since that takes as long as reading ten pages."""
    return httpx.create_ssl_context()


class Connection:
    def __init__(self, use_proxy: bool) -> None:
        headers = {"User-Agent": USER_AGENT, "Accept-Encoding": "gzip", "Accept": "text/html,*/*;q=0.8"}
        tidy_proxy_variables()
        self._client = httpx.Client(
            headers=headers, timeout=SILENCE_SECONDS, trust_env=use_proxy, verify=_certificates()
        )
        self._sockets: list[socket.socket] = []
        self._deadline = math.inf
        self._public_only = False
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self._client.close()

    def get(self, url: str, public_only: bool = False) -> Answer:
        """Send one GET request, without following redirects.

        `public_only` refuses private addresses, so that a link chosen by a site or by a visitor to the web
        page cannot lead into the user's network.
        """
        if public_only:
            _require_public(url)
        # Behind a proxy, the only address that we connect to is the proxy's.
        self._public_only = public_only and not (self._client.trust_env and getproxies().keys() - {"no"})
        deadline = self._deadline = time.monotonic() + DEADLINE_SECONDS
        try:
            with self._client.stream("GET", url, extensions={"trace": self._note_socket}) as response:
                answer = Answer(response.status_code, response.headers, _body(response))
        except (httpx.HTTPError, zlib.error) as error:
            if time.monotonic() < deadline:
                reason = str(error).rstrip(".")[:100] or type(error).__name__
                raise TransientError(
                    f"The request failed ({reason}): check the address and the network."
                ) from error
        except (httpx.InvalidURL, ValueError) as error:
            raise PageError("The address, or one that it redirects to, is malformed.") from error
        finally:
            self._deadline = math.inf
        if time.monotonic() >= deadline:
            raise OutageError(
                f"The site took more than {DEADLINE_SECONDS:g} seconds over a page: try again later."
            )
        return answer

    def _note_socket(self, event: str, details: dict[str, Any]) -> None:
        """Remember each new socket, so that `_watch` can shut it at the deadline."""
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            still_open = [known for known in self._sockets if known.fileno() >= 0]
            self._sockets = [*still_open, details["return_value"].get_extra_info("socket")]
            # The name was checked before the request, but may have resolved differently for the connection.
            if self._public_only and not is_public_address(self._sockets[-1].getpeername()[0]):
                self._sockets[-1].close()
                raise NotPublicError

    def _watch(self) -> None:
        """Shut the sockets once the deadline has passed.

        httpx has no deadline for a whole request, and only shutting the socket wakes a blocked read.
        """
        while not self._closed.wait(_WATCH_SECONDS):
            for known in self._sockets if time.monotonic() >= self._deadline else ():
                with suppress(OSError):
                    socket.socket.shutdown(known, socket.SHUT_RDWR)


def _require_public(url: str) -> None:
    try:
        found = socket.getaddrinfo(urlsplit(url).hostname, None, type=socket.SOCK_STREAM)
    except (OSError, ValueError) as error:
        # No name resolves while the network is down.
        raise NotPublicError(may_pass=isinstance(error, OSError)) from None
    if not all(is_public_address(str(address[0])) for *_, address in found):
        raise NotPublicError


def _body(response: httpx.Response) -> bytes:
    """Read and decompress the body, within the limit on a page's size.

    httpx would expand a small compressed piece to any size before we could count it, so we do it here.
    """
    is_packed = response.headers.get("Content-Encoding", "").lower() in ("gzip", "x-gzip", "deflate")
    unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32) if is_packed else None
    pieces, size = [], 0
    for piece in response.iter_raw():
        pieces.append(unpacker.decompress(piece, MAX_PAGE_BYTES + 1) if unpacker else piece)
        size += len(pieces[-1])
        if max(size, response.num_bytes_downloaded) > MAX_PAGE_BYTES:
            raise PageError(TOO_LARGE)
    if unpacker and pieces and not unpacker.eof:
        raise zlib.error("the compressed page is cut short")
    return b"".join(pieces)
