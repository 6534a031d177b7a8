"""`up` and `down`."""

from forecourt_app.cli.options import LOOPBACK, PORT, PREFECT_PORT, AtOption, HostOption, PortOption
from forecourt_app.messages import say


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
