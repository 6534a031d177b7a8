"""The currency of an advert's price, and the unit of its mileage."""

import re

from babel.numbers import get_territory_currencies

from forecourt.listings import units
from forecourt.listings.currencies import only_currency
from forecourt.listings.record import Unit
from forecourt.sources import urls
from forecourt.sources.any_site.cells import Entry
from forecourt.sources.any_site.claims import Claim
from forecourt.sources.any_site.figures import SWEDISH_MILE

_UNIT_KEY = re.compile(r"(?i)mileage|odomet|unit")
_SWEDISH = re.compile(rf"(?i){SWEDISH_MILE}|scandinavian.mile")


def currency_of(price: Claim, entry: Entry, address: str, unit: Unit | None) -> str | None:
    """A sign such as $ or kr is settled by the page's data, its use of miles, or the site's country."""
    possible = price.currencies
    if len(possible) == 1:
        return possible[0]
    codes = (cell.text for cell in entry.cells if not cell.is_shown and "currency" in cell.label.lower())
    stated = [entry.linked.currency if entry.linked else None, *map(only_currency, codes)]
    if not possible:
        return next(filter(None, stated), None)
    ending = urls.site_of(address).rpartition(".")[2].upper()
    of_country = get_territory_currencies("GB" if ending == "UK" else ending)[:1] if len(ending) == 2 else []
    hints = [*stated, *(("USD", "GBP") if unit == "mi" else ()), *of_country]
    return next((code for code in hints if code in possible), None)


def distance_of(mileage: Claim, entry: Entry, may_be_swedish: bool) -> tuple[float | None, Unit | None]:
    """Outside Sweden, "mil" is a thousand or a mile, and so gives no mileage."""
    held = (cell.text for cell in entry.cells if not cell.is_shown and _UNIT_KEY.search(cell.place))
    for sign in (mileage.figure.sign, *(word for word in held if not any(map(str.isdigit, word)))):
        if _SWEDISH.fullmatch(sign):
            return (mileage.value * units.KM_PER_SWEDISH_MILE, "km") if may_be_swedish else (None, None)
        if unit := units.distance_unit(units.units_in(sign)):
            return mileage.value, unit
    return mileage.value, None
