"""Forecourt's library: everything that needs neither Prefect nor SQL."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from forecourt.errors import ForecourtError as ForecourtError
from forecourt.errors import refuse_windows

if TYPE_CHECKING:
    from forecourt_app.answers.market import Market

# The packages beside this one that a question needs.
_PACKAGES = ("db", "migrations", "forecourt_app")

# Evidently and Prefect both heed this, and both would otherwise report their use.
os.environ["DO_NOT_TRACK"] = "1"


def open_market(name: str | None = None) -> "Market":
    """A stored market, to ask from Python. The name may be left out when there is only one."""
    refuse_windows()
    _refuse_hidden_packages()
    from forecourt_app.answers.market import Market

    return Market(name)


def create_market(name: str, currency: str, unit: Literal["km", "mi"] | None = None) -> "Market":
    """A new market, or the stored one of that name, currency and unit. So a notebook may be run twice.

    Args:
        name: Up to 60 letters, digits, spaces and dashes.
        currency: A code such as "EUR". A market never mixes currencies.
        unit: What its mileages are kept in. It is "km" unless given, and must be given for GBP and USD.

    Example:
        market = forecourt.create_market("uk", currency="GBP", unit="mi")
    """
    refuse_windows()
    _refuse_hidden_packages()
    from forecourt_app.answers.market import Market

    return Market.create(name, currency, unit)


def _refuse_hidden_packages() -> None:
    """Raise if one of the user's files hides a package of ours.

    Python looks beside a script first, so the user's own db.py would be imported in place of our `db`.
    """
    for package in _PACKAGES:
        found = find_spec(package)
        ours = Path(__file__).parents[1] / package / "__init__.py"
        if found and found.origin and Path(found.origin).resolve() != ours.resolve():
            path = Path(found.origin)
            hiding = path.parent if path.name == "__init__.py" else path
            raise ForecourtError(f"{hiding} hides Forecourt's own package `{package}`: give it another name.")
