"""Notifying: the operator of faults, and buyers of what their watches saw."""

import datetime as dt
import hashlib
import shlex
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

import httpx
from prefect.client.orchestration import get_client
from prefect.client.schemas import FlowRun, State
from prefect.exceptions import PrefectException

from db.connection import reading, transaction
from db.markets import Lock, lock_for_writing, one_at_a_time
from db.notices import Notice, add_digest, add_notice, is_news, note_delivery, note_refusal, unsent_notices
from db.searches import silent_searches
from db.trainings import read_training
from db.watches import read_news, store_marks
from forecourt.display.phrases import ASKING, MADE_UP
from forecourt.markets import MarketRow
from forecourt.system.notifications import Target
from forecourt.valuation.digest import digest, shortened, summary
from forecourt_app.upkeep.notifying import send_now, targets
from tasks.step import log, step

# Apprise reports a failure even if only one of a URL's recipients missed a notice, and the
# others must not get it for ever.
GIVE_UP_AFTER = dt.timedelta(days=3)
# A notice must also have been refused this often. Its age alone is not enough, since a laptop may have slept
# for days and just woken without a network.
FEWEST_REFUSALS = 5


def notify_of_failed_run(flow_name: str, run: FlowRun, state: State) -> None:
    """Notify that a run failed or crashed. This skips the queue, since the database may be what failed."""
    if run.start_time is None:
        # The process that reports a killed run knows only the random name that it had before it started, so
        # ask the server for the real one.
        with suppress(httpx.HTTPError, PrefectException), get_client(sync_client=True) as client:
            run = client.read_flow_run(run.id)
    send_now(f"Forecourt: {flow_name} run '{run.name}' {state.type.value.lower()}", state.message or run.name)


@step
def queue_silence_notices(market: MarketRow) -> None:
    """Queue one notice that lists the silent searches. Another follows only if a further one falls silent."""
    if not targets():
        return
    with transaction() as connection:
        silent = silent_searches(connection, market)
        if silent:
            since = {url: moment.astimezone(dt.UTC) for url, moment in sorted(silent.items())}
            body = "\n".join(
                f"{url} has given nothing since {at:%Y-%m-%d %H:%M} UTC." for url, at in since.items()
            )
            key = f"silence {max(since.values()).isoformat()}"
            add_notice(connection, market, key, f"Forecourt: market {market.name} has gone silent", body)


@step
def queue_lost_training_notice(market: MarketRow) -> None:
    """Queue a notice if a retrain was killed. Outside a deployment, nothing else would report it."""
    if not targets():
        return
    with transaction() as connection:
        if (training := read_training(connection, market)) and training.is_lost:
            key = f"lost {training.started_at.isoformat()}"
            title = f"Forecourt: a retrain of {market.name} was lost"
            add_notice(connection, market, key, title, training.sentence)


@step
def queue_fault_notice(market: MarketRow, day: dt.date, faults: Mapping[str, str]) -> None:
    """Queue a notice of the faults that have not been reported today.

    `faults` maps each thing at fault, such as a search, to a sentence about it.
    """
    if not targets():
        return
    keyed = {
        f"fault {day} {hashlib.sha256(what.encode()).hexdigest()[:16]}": sentence
        for what, sentence in faults.items()
    }
    with transaction() as connection:
        if new := [key for key in keyed if is_news(connection, market, key)]:
            title = f"Forecourt: a source of {market.name} failed on {day}"
            add_notice(connection, market, f"notice of {new[0]}", title, "\n".join(keyed[key] for key in new))


@step
def send_notices(market: MarketRow) -> None:
    """Send each queued notice to each target once. What cannot be sent waits for the next run."""
    working = targets()
    everyone = {target.url_hash for target in working}
    with one_at_a_time(Lock.NOTICES, market.id):
        with reading() as connection:
            unsent = unsent_notices(connection, market) if working else []
        for notice in unsent:
            delivered = list(notice.delivered_to)
            for target in [target for target in working if target.url_hash not in delivered]:
                if target.send(notice.title, _fitted(notice, target, market)) or _give_up(notice):
                    delivered.append(target.url_hash)
                    with transaction() as connection:
                        note_delivery(connection, notice, delivered, sent=everyone <= set(delivered))
                else:
                    working.remove(target)


def _give_up(notice: Notice) -> bool:
    """Record that a target refused a notice, and return whether to stop trying."""
    with transaction() as connection:
        note_refusal(connection, notice)
    is_old = dt.datetime.now(dt.UTC) - notice.added_at > GIVE_UP_AFTER and notice.refusals >= FEWEST_REFUSALS
    next_step = "it is given up" if is_old else "the next run tries again"
    log.warning("A target did not take a notice; %s.", next_step)
    return is_old


def _fitted(notice: Notice, target: Target, market: MarketRow) -> str:
    if not notice.is_digest:
        return notice.body
    rest = f"See all: forecourt watch told --market {shlex.quote(market.name)}"
    return shortened(notice.body, rest, partial(target.fits, notice.title))


@step
def queue_digest(market_name: str) -> int:
    """Queue the digest of a market's watches, and return how many cars it names.

    The watches' marks, which record what has been reported, are stored in the same transaction. So each
    change is reported once.
    """
    if not targets():
        # With nobody to notify, the marks stay as they are, so the changes wait for the first digest.
        return 0
    with transaction() as connection:
        market = lock_for_writing(connection, market_name)
        news, marks = read_news(connection, market)
        if len(news):
            footer = f"As of {market.today}. {ASKING}{f' {MADE_UP}' if market.made_up else ''}"
            body = f"{digest(news, market.currency, market.unit)}\n\n{footer}"
            name = f"{market.name} (made up)" if market.made_up else market.name
            add_digest(connection, market, f"Forecourt, {name}: {summary(news)}", body)
        for watch, after in marks:
            store_marks(connection, watch, after)
    return len(news)
