"""`boot`."""

from typing import Annotated

import typer

from forecourt.errors import ForecourtError
from forecourt_app.cli.options import LOOPBACK, PORT, PREFECT_PORT, HostOption, PortOption
from forecourt_app.messages import say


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
