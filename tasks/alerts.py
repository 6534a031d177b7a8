"""Telling the operator."""

import datetime as dt
import hashlib

from db.connection import reading, transaction
from db.markets import Lock, Market, one_at_a_time
from db.notices import add_notice, note_delivery, unsent_notices
from forecourt.notifying import targets
from tasks.step import log, step


@step
def queue_fault_notice(market: Market, day: dt.date, faults: list[str]) -> None:
    if faults and targets():
        body = "\n".join(faults)
        key = f"faults {day} {hashlib.sha256(body.encode()).hexdigest()[:16]}"
        with transaction() as connection:
            add_notice(connection, market, key, f"Forecourt: a source of {market.name} failed on {day}", body)


@step
def send_notices(market: Market) -> None:
    """Each target gets each notice once. What cannot be sent waits for the next run."""
    working = targets()
    everyone = {target.digest for target in working}
    with one_at_a_time(Lock.NOTICES, market.id):
        with reading() as connection:
            unsent = unsent_notices(connection, market) if working else []
        for notice in unsent:
            delivered = list(notice.delivered_to)
            for target in [target for target in working if target.digest not in delivered]:
                if target.send(notice.title, notice.body):
                    delivered.append(target.digest)
                    with transaction() as connection:
                        note_delivery(connection, notice, delivered, sent=everyone <= set(delivered))
                else:
                    working.remove(target)
                    log.warning(
                        "A target in FORECOURT_NOTIFY did not take a notice; the next run tries again."
                    )
