"""Writing and keeping a market's report."""

from db.connection import reading, transaction
from db.listings import read_shown_history
from db.markets import get_market
from db.models import read_champion
from db.reports import store_report
from db.snapshots import list_snapshots, record_key
from forecourt.analysis.report.render import render
from forecourt.analysis.report.sections import write_sections
from forecourt.analysis.study import Study
from forecourt.display.markdown import as_text, table
from forecourt.markets import MarketRow
from forecourt_app.upkeep.catching_up import catch_up_with_upgrade
from tasks.artifacts import publish_markdown
from tasks.step import log, optional_output, step


@step
def load_study(market_name: str) -> tuple[MarketRow, str, Study]:
    """Return the market, a key that changes whenever its record does, and the data for its report."""
    with transaction() as connection:
        catch_up_with_upgrade(connection, market_name)
    with reading() as connection:
        market = get_market(connection, market_name)
        history = read_shown_history(connection, market)
        snapshots = list_snapshots(connection, market, history.since)
        champion, record = read_champion(connection, market), record_key(connection, market)
    return (
        market,
        record,
        Study(
            history,
            name=market.name,
            currency=market.currency,
            unit=market.unit,
            sightings=int(snapshots["listings"].sum()),
            made_up=market.made_up,
            date_assumed=bool(snapshots["date_assumed"].any()),
            typical=champion.typical if champion else None,
        ),
    )


@step
def write_report(market: MarketRow, study: Study) -> str:
    sections = write_sections(study, log.info)
    findings = {section.title: " ".join(section.findings) for section in sections if section.findings}
    title = f"{market.title} as of {study.history.today}"
    with optional_output("The report's artifact"):
        card = f"# {as_text(title)}\n\n{table(['Section', 'Findings'], findings.items())}"
        publish_markdown(study.name, "report", card)
    return render(study, sections)


@step
def keep_report(market: MarketRow, record: str, html: str) -> None:
    with transaction() as connection:
        store_report(connection, market, "market", html, record)
