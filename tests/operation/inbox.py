"""A loopback server that takes Apprise's json:// notices."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Inbox(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"json://127.0.0.1:{self.server_port}/secret-token"
        self.notices = []
        self.is_open = True

    @property
    def titles(self):
        return [notice["title"] for notice in self.notices]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        notice = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.is_open:
            self.server.notices.append(notice)
        self.send_response(200 if self.server.is_open else 503)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def open_inbox():
    with Inbox() as inbox:
        threading.Thread(target=inbox.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield inbox
        finally:
            inbox.shutdown()
