"""`pool`: the parts of a work pool, one process each, as docker-compose.yml runs them."""

import os
from typing import Annotated, NoReturn

import typer

from forecourt.errors import ForecourtError
from forecourt_app.cli.options import LOOPBACK, PREFECT_PORT, AtOption, PortOption
from forecourt_app.messages import say

app = typer.Typer(help="Spread the daily flow over several machines.", no_args_is_help=True)


@app.command()
def server(
    prefect_port: PortOption = PREFECT_PORT,
    host: Annotated[str, typer.Option(help="Any but loopback needs PREFECT_API_AUTH_STRING.")] = LOOPBACK,
) -> None:
    """Run the Prefect server and its UI."""
    from forecourt_app.service.ports import address_of, listen_for_prefect
    from tasks.environment import show_prefect_log
    from tasks.prefect_server import serve

    show_prefect_log()
    listener = listen_for_prefect(host, prefect_port)
    say(f"Prefect UI:  {address_of(listener)}", "bold")
    serve(listener)


@app.command()
def deploy(at: AtOption = None) -> None:
    """Create the work pool and its deployments, or change their time."""
    _require("PREFECT_API_URL")
    from deployments.pool import deploy_all
    from deployments.schedule import schedule_daily
    from forecourt_app.answers.schedule import daily_schedule

    schedule = schedule_daily(at or daily_schedule().at)
    deploy_all()
    say(f"The work pool runs the daily flow {schedule}.")


@app.command()
def work() -> NoReturn:
    """Run a worker. It shares only PostgreSQL and the Prefect server with the others."""
    # Without FORECOURT_DATABASE_URL, each worker would fill a database of its own.
    _require("PREFECT_API_URL", "FORECOURT_DATABASE_URL")
    from deployments.pool import become_worker
    from forecourt_app.answers.home import check_database
    from tasks.environment import show_prefect_log

    check_database()
    show_prefect_log()
    become_worker()


def _require(*names: str) -> None:
    for name in names:
        if not os.environ.get(name):
            raise ForecourtError(f"The parts of a work pool find each other through {name}: set it.")
