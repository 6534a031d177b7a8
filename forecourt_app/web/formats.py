"""How a page writes dates, figures and stored words."""

import datetime as dt
import math
import re
from collections.abc import Mapping
from typing import Any

from markupsafe import Markup, escape

from forecourt.display.phrases import UNKNOWN
from forecourt.listings.record import PANEL_STATES, PANELS
from forecourt_app.web.page_words import for_page

_ACRONYMS = {"suv", "mpv", "lpg", "cng"}
_SCALES = ((1e9, "bn"), (1e6, "M"), (1e3, "k"))


def day(date: dt.date | None, year: bool = True) -> str:
    return UNKNOWN if date is None else f"{date.day} {date:%b}{f' {date.year}' if year else ''}"


def figure(number: float | None, pattern: str = ",.0f") -> str:
    return UNKNOWN if number is None or math.isnan(number) else format(number, pattern).replace("-", "−")


def short(number: float) -> str:
    """Write a number to three significant figures, for an axis: 2,420, 12.5k or 1.25M."""
    if abs(number) < 10_000:
        return f"{float(f'{number:.3g}'):,g}"
    scale, mark = next(pair for pair in _SCALES if abs(number) >= 0.9995 * pair[0])
    return f"{float(f'{number / scale:.3g}'):g}{mark}"


def words(stored: str) -> str:
    """'plug_in_hybrid' gives 'Plug in hybrid'."""
    return stored.upper() if stored in _ACRONYMS else (stored[:1].upper() + stored[1:]).replace("_", " ")


def panels_repaired(car: Mapping[str, Any]) -> int:
    return sum(car.get(panel) in PANEL_STATES[1:] for panel in PANELS)


def message(sentence: str) -> Markup:
    """Reword one of Forecourt's messages for the page, and set whatever is in backticks as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(for_page(sentence)))))
