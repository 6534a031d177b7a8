"""The commands that start and stop the servers: `web`, `up`, `down` and `boot`."""

from typing import Annotated

import typer

from forecourt.errors import ForecourtError
from forecourt_app.cli.options import LOOPBACK, PORT, PREFECT_PORT, AtOption, HostOption, PortOption
from forecourt_app.messages import say


def web(port: PortOption = PORT, host: HostOption = LOOPBACK) -> None:
    """Serve the web page and the JSON API."""
    from forecourt_app.service.ports import listen
    from forecourt_app.service.web_server import serve_on

    serve_on(listen(host, port))


def up(
    at: AtOption = None,
    port: PortOption = PORT,
    host: HostOption = LOOPBACK,
    prefect_port: PortOption = PREFECT_PORT,
) -> None:
    """Run PostgreSQL, Prefect with its UI, the daily schedule and the web page, until stopped."""
    from forecourt_app.service.supervisor import supervise

    supervise(at, host, port, prefect_port)


def down() -> None:
    """Stop `up` and Forecourt's own PostgreSQL, the demo's too. The next command starts PostgreSQL again."""
    from forecourt.settings import Settings
    from forecourt_app.cli.demo import demo_home
    from forecourt_app.service.up_lock import stop_everything

    stopped = [stop_everything(home) for home in (Settings().home, demo_home())]
    say("Forecourt has stopped." if any(stopped) else "Nothing was running.")


def boot(
    port: PortOption = PORT,
    host: HostOption = LOOPBACK,
    prefect_port: PortOption = PREFECT_PORT,
    remove: Annotated[bool, typer.Option("--remove", help="Stop it, and no longer start it.")] = False,
) -> None:
    """Run `up` in the background, now and whenever the machine starts, with this shell's settings."""
    from forecourt.settings import Settings
    from forecourt_app.service import boot as service
    from forecourt_app.service.ports import listen
    from forecourt_app.service.up_lock import is_up

    if remove:
        return say("Forecourt no longer starts at boot." if service.remove() else "It did not start at boot.")
    if is_up(Settings().home) and not service.is_installed():
        raise ForecourtError("Forecourt is already up: stop it with `forecourt down`, then try again.")
    # A host that needs a password is refused here, and not in a log that nobody reads.
    listen(host, 0).close()
    path = service.install([f"--port={port}", f"--host={host}", f"--prefect-port={prefect_port}"])
    return say(f"Forecourt is starting on port {port}, and will at each boot. Its service is {path}.")
