"""Finding or starting the Prefect server on which this process's flows are recorded."""

import atexit
import os
import socket

from forecourt.settings import Settings
from forecourt.system.lock_files import announced
from forecourt.system.network import LOOPBACK
from forecourt.system.processes import Child, python

# A server that lasts for one command records its runs, and starts none.
_TEMPORARY = {
    "PREFECT_SERVER_UI_ENABLED": "false",
    **{
        f"PREFECT_SERVER_SERVICES_{service}_ENABLED": "false"
        for service in ("SCHEDULER", "TRIGGERS", "LATE_RUNS", "PAUSE_EXPIRATIONS", "REPOSSESSOR", "FOREMAN")
    },
}


def connect_to_prefect() -> None:
    """Use the server in PREFECT_API_URL, or that of `forecourt up`, or else start a temporary one.

    Call it before importing a flow, so that a new server starts while the libraries load.
    """
    if not os.environ.get("PREFECT_API_URL"):
        os.environ["PREFECT_API_URL"] = (
            announced(Settings().prefect_address_file) or _start_temporary_server()
        )
    from prefect.context import refresh_global_settings_context

    refresh_global_settings_context()


def _start_temporary_server() -> str:
    """Start a server that ends with this process, and return its API's address at once.

    Early requests wait in the socket's queue. Prefect's own temporary server is not used: it starts only at
    the first request, outlives a killed run, and fails when two of them build a new database at once.
    """
    with socket.create_server((LOOPBACK, 0)) as listener:
        command = python("tasks.prefect_server", listener.fileno())
        server = Child(command, Settings().folder("logs") / "prefect.log", [listener.fileno()], _TEMPORARY)
        # Registered before Prefect's own exit handlers, so it runs after they have sent the last events.
        atexit.register(server.stop)
        return f"http://{LOOPBACK}:{listener.getsockname()[1]}/api"
