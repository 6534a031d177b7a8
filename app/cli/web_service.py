"""The web page on a socket that `forecourt up` holds open: `python -m app.cli.web_service FD`."""

import socket
import sys

from app.cli.serving import serve_on

if __name__ == "__main__":
    serve_on(socket.socket(fileno=int(sys.argv[1])))
