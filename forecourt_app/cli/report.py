"""`report`."""

from pathlib import Path
from typing import Annotated

import typer

from forecourt import open_market
from forecourt.errors import ForecourtError
from forecourt_app.cli.options import MarketOption
from forecourt_app.messages import progress, say


def report(
    market: MarketOption = None,
    output: Annotated[Path | None, typer.Option(help="Also write the report to this HTML file.")] = None,
) -> None:
    """Write the market report: findings, price effects, model errors, trends and time on the market."""
    from forecourt_app.answers.operating import stored_report
    from tasks.connecting import connect_to_prefect

    if output:
        _check_writable(output)
    chosen = open_market(market)
    chosen.row.require_today()
    connect_to_prefect()
    from flows.report import report as report_flow

    with progress(f"Writing the report on market {chosen.name}."):
        report_flow(chosen.name)
    if output is None:
        return say("The report is stored: `forecourt web` links to it, and --output FILE writes a file.")
    if (html := stored_report(chosen, "market")) is None:
        raise ForecourtError(f"Market {chosen.name} was removed while its report was being written.")
    output.write_text(html, encoding="utf-8")
    return say(f"Wrote {output}.")


def _check_writable(path: Path) -> None:
    """Raise if the path cannot be written, before minutes of work are spent. The path is left as it was."""
    existed = path.is_symlink() or path.exists()
    path.open("ab").close()
    if not existed:
        path.unlink()
