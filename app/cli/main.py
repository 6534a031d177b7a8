"""The `forecourt` command. Commands import what they need when they run, so that starting stays quick."""

import gc
import logging
import os
import sys
from typing import Annotated

import typer

from app.cli import (
    add,
    backup,
    deals,
    demo,
    drift,
    event,
    export,
    import_,
    list_,
    models,
    notify_test,
    pool,
    remove,
    report,
    retrain,
    run,
    status,
    stock,
    up,
    value,
    watch,
    web,
)
from app.messages import say
from forecourt.errors import ForecourtError

app = typer.Typer(
    help="Watches a used-car market and says whether a price is fair and how fast a car will go.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    *(
        demo.demo,
        add.add,
        run.run,
        add.parse,
        import_.import_,
        value.value,
        deals.deals,
        stock.stock,
        web.web,
    ),
    *(report.report, retrain.retrain, models.models, drift.drift, export.export, list_.list_, status.status),
    *(up.up, up.down, notify_test.notify_test, backup.backup, backup.restore),
):
    app.command(command.__name__.strip("_").replace("_", "-"))(command)
for name, group in {"watch": watch, "event": event, "remove": remove, "pool": pool}.items():
    app.add_typer(group.app, name=name)


@app.callback()
def choose_data(
    use_demo: Annotated[bool, typer.Option("--demo", help="Work on the demo's made-up data.")] = False,
) -> None:
    if use_demo:
        demo.use_demo_data()


def main() -> None:
    # At the usual 700, over a tenth of a short command goes on searching new modules for garbage.
    gc.set_threshold(50_000)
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
        _fail(_explained(error))
    except Exception as error:
        from app.service.prefect_faults import report_prefect_fault

        if not (sentence := report_prefect_fault(error)):
            raise
        _fail(sentence)


def _explained(error: OSError) -> str:
    if "libgomp" in str(error) or "libomp" in str(error):
        install = "brew install libomp" if sys.platform == "darwin" else "apt install libgomp1"
        return f"LightGBM needs the system's OpenMP library: install it, for example with `{install}`."
    if error.filename:
        return f"{error.filename} cannot be used ({error.strerror}): check the path and its permissions."
    return f"The system refused ({error.strerror or error}): put that right and try again."


def _fail(sentence: str, code: int = 1) -> None:

    say(sentence)
    sys.exit(code)
