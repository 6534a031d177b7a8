"""`notify-test`."""

from forecourt.errors import ForecourtError
from forecourt_app.messages import say


def notify_test() -> None:
    """Send a test notice to each target in FORECOURT_NOTIFY."""
    from forecourt.system.notifications import targets

    if not targets():
        raise ForecourtError("There is nobody to notify: set FORECOURT_NOTIFY to one or more Apprise URLs.")
    failed = []
    for number, target in enumerate(targets(), 1):
        name = f"Target {number} ({target.service or 'not an Apprise URL'})"
        if target.send("Forecourt: a test", "Failed runs, blocked sources and silences are reported here."):
            say(f"{name} took the notice.")
        else:
            failed.append(name)
    if failed:
        raise ForecourtError(f"{' and '.join(failed)} did not take the notice: check FORECOURT_NOTIFY.")
