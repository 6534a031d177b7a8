"""Everyone who is to be notified: by FORECOURT_NOTIFY, and as set on the web page."""

import json
from contextlib import suppress

from db.connection import reading
from db.notices import read_targets
from db.server import Cluster
from forecourt.errors import ForecourtError
from forecourt.settings import Settings
from forecourt.system.notifications import Target, targets_in_settings


def targets() -> list[Target]:
    own = targets_in_settings()
    known = {target.url for target in own}
    return own + [Target(url, public_only=True) for url in _stored_urls() if url not in known]


def send_now(title: str, body: str) -> None:
    for target in targets():
        target.send(title, body)


def _stored_urls() -> list[str]:
    """Return the Apprise URLs that were set on the web page.

    A notice may be about a failure of the database, so a private copy of them is kept in the home.
    """
    settings, copied = Settings(), []
    copy = settings.home / "run" / "notice-targets"
    with suppress(OSError, ValueError):
        copied = json.loads(copy.read_text())
    if not settings.database_url and not Cluster(settings.home).socket_folder():
        return copied
    try:
        with reading() as connection:
            stored = [row.url for row in read_targets(connection)]
    except ForecourtError:
        return copied
    if stored != copied:
        # The disk may be full, and the notice must go out all the same.
        with suppress(OSError):
            settings.folder("run")
            copy.touch(mode=0o600)
            copy.write_text(json.dumps(stored))
    return stored
