"""`up` and `down`."""

from app.cli.options import DAILY_AT, LOOPBACK, PORT, PREFECT_PORT, AtOption, HostOption, PortOption
from app.messages import say


def up(
    at: AtOption = DAILY_AT,
    port: PortOption = PORT,
    host: HostOption = LOOPBACK,
    prefect_port: PortOption = PREFECT_PORT,
) -> None:
    """Run PostgreSQL, Prefect with its UI, the daily schedule and the web page, until stopped."""
    from app.service.supervisor import supervise

    supervise(at, host, port, prefect_port)


def down() -> None:
    """Stop `up` and Forecourt's own PostgreSQL, the demo's too. The next command starts PostgreSQL again."""
    from app.cli.demo import demo_home
    from app.service.up_lock import stop_supervisor
    from db.server import Cluster
    from forecourt.settings import Settings

    stopped = [stop_supervisor(home) | Cluster(home).stop() for home in (Settings().home, demo_home())]
    say("Forecourt has stopped." if any(stopped) else "Nothing was running.")
