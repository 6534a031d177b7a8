"""`notify-test`."""

from contextlib import suppress

from forecourt.errors import DatabaseUnavailable, ForecourtError
from forecourt_app.messages import say


def notify_test() -> None:
    """Send a test notice to each target, in FORECOURT_NOTIFY or set on the web page."""
    from forecourt_app.answers.home import check_database
    from forecourt_app.answers.notices import send_test

    # The web page's targets are in the database, which this starts if need be.
    with suppress(DatabaseUnavailable):
        check_database()
    if not (outcomes := send_test()):
        raise ForecourtError("There is nobody to notify: set FORECOURT_NOTIFY to one or more Apprise URLs.")
    for name in (name for name, took_it in outcomes if took_it):
        say(f"{name} took the notice.")
    if failed := [name for name, took_it in outcomes if not took_it]:
        raise ForecourtError(f"{' and '.join(failed)} did not take the notice: check FORECOURT_NOTIFY.")
