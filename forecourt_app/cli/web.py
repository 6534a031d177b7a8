"""`web`."""

from forecourt_app.cli.options import LOOPBACK, PORT, HostOption, PortOption


def web(port: PortOption = PORT, host: HostOption = LOOPBACK) -> None:
    """Serve the web page and the JSON API."""
    from forecourt_app.service.ports import listen
    from forecourt_app.service.web_server import serve_on

    serve_on(listen(host, port))
