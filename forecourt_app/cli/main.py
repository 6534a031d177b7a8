"""The `forecourt` command. Commands import what they need when they run, so that starting stays quick."""

import atexit
import gc
import logging
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from forecourt.errors import ForecourtError, explained, refuse_windows
from forecourt.system.threads import use_one_thread
from forecourt_app.cli.demo import use_demo_data
from forecourt_app.messages import say

# In the order of `--help`. A name that Python has taken, such as `import`, ends in an underscore.
COMMANDS = (
    "demo", "add", "run", "parse", "import_", "choose", "value", "deals", "stock", "trade_in", "changes",
    "watch", "web", "report", "retrain", "models", "drift", "event", "export", "sql", "list_", "remove",
    "accept", "status", "up", "down", "boot", "notify_test", "pool", "backup", "restore",
)  # fmt: skip
# Each command is in the module of its own name, but for these.
MODULE_OF = {"parse": "add", "sql": "export", "web": "up", "down": "up", "boot": "up", "restore": "backup"}

app = typer.Typer(
    help="Watches a used-car market and says whether a price is fair and how fast a car will go.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for name in COMMANDS:
    module = import_module(f"forecourt_app.cli.{MODULE_OF.get(name, name)}")
    if hasattr(module, "app"):
        app.add_typer(module.app, name=name)
    else:
        app.command(name.strip("_").replace("_", "-"))(getattr(module, name))


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"Forecourt {version('forecourt')}")
        raise typer.Exit


@app.callback()
def choose_data(
    use_demo: Annotated[bool, typer.Option("--demo", help="Work on the demo's made-up data.")] = False,
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the release.")
    ] = False,
) -> None:
    refuse_windows()
    if use_demo:
        use_demo_data()


def main() -> None:
    use_one_thread()
    # At Python's default threshold of 700, garbage collection takes over a tenth of a short command's time.
    gc.set_threshold(50_000)
    # Python would collect once more as it exits, which takes a quarter of a second.
    atexit.register(gc.freeze)
    # Runs log to the Prefect UI. Here, their progress and one sentence on a failure are enough.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    logging.getLogger().addHandler(logging.NullHandler())
    try:
        sys.exit(app(standalone_mode=False))
    except typer.TyperException as error:
        _fail(error.format_message(), getattr(error, "exit_code", 2))
    except typer.Abort:
        _fail("Stopped.", 130)
    except ForecourtError as error:
        _fail(str(error))
    except OSError as error:
        _fail(explained(error))
    except Exception as error:
        from forecourt_app.service.prefect_faults import report_prefect_fault

        if not (sentence := report_prefect_fault(error)):
            raise
        _fail(sentence)


def _fail(sentence: str, code: int = 1) -> None:
    say(sentence)
    sys.exit(code)
