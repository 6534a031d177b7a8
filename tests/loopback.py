"""A real HTTP server on loopback, for tests.

    with serve({"/cars": "<html>...</html>", "/old": redirect("/cars")}) as site:
        httpx.get(site.url("/cars"))

A request is answered by the entry for its path and query, else for its path, else for "*". An entry is
text, bytes, a Reply, or a function from the Request to one of those. "*" does not cover /robots.txt.
"""

import threading
import time
from collections.abc import Iterable
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass(frozen=True)
class Reply:
    body: str | bytes = ""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    # Sent piece by piece in place of everything above, status line included. Then the server hangs up.
    raw: Iterable[bytes] | None = None


@dataclass(frozen=True)
class Request:
    target: str
    headers: dict[str, str]
    time: float

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))


def redirect(location, status=302):
    return Reply(status=status, headers={"Location": location})


class Site(ThreadingHTTPServer):
    def __init__(self, pages):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages = pages
        self.requests = []

    def url(self, target="/"):
        return f"http://127.0.0.1:{self.server_port}{target}"

    @property
    def targets(self):
        """What was asked for, in order, apart from robots.txt."""
        return [request.target for request in self.requests if request.path != "/robots.txt"]

    def answer(self, request):
        self.requests.append(request)
        keys = [request.target, request.path] + ([] if request.path == "/robots.txt" else ["*"])
        entry = next((self.pages[key] for key in keys if key in self.pages), Reply("Not found", 404))
        reply = entry(request) if callable(entry) else entry
        return reply if isinstance(reply, Reply) else Reply(reply)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.answer(Request(self.path, headers, time.monotonic()))
        if reply.raw is not None:
            self.close_connection = True
            for piece in reply.raw:
                self.wfile.write(piece)
            return
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        self.send_response(reply.status)
        for name, value in ({"Content-Type": "text/html; charset=utf-8"} | reply.headers).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serve(pages=None):
    """A running Site. Its `pages` may be changed while it runs."""
    with Site({} if pages is None else pages) as site:
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()
