"""The currency of an advert's price, the unit of its mileage, and prices that have no sign at all."""

import re
from collections import defaultdict
from collections.abc import Sequence
from statistics import median

from babel.numbers import get_territory_currencies

from forecourt.listings import units
from forecourt.listings.currencies import only_currency
from forecourt.listings.record import Unit
from forecourt.sources import urls
from forecourt.sources.any_site.cells import Entry
from forecourt.sources.any_site.claims import Claim, Claims, columns_in, is_alone
from forecourt.sources.any_site.figures import SWEDISH_MILE, Kind
from forecourt.sources.layout import Layout

# A column of bare numbers needs this many different values, and this median, to be the price.
_FEWEST, _LEAST_USUAL_PRICE = 3, 1_000
# The share of adverts that must have a mileage, and a round number in that column.
_MOST = 0.7
_UNIT_KEY = re.compile(r"(?i)mileage|odomet|unit")
_SWEDISH = re.compile(rf"(?i){SWEDISH_MILE}|scandinavian.mile")


def currency_of(price: Claim, entry: Entry, address: str, unit: Unit | None) -> str | None:
    """Return a price's currency, or None if it is unclear.

    A sign such as $ or kr is settled by the page's data, then its use of miles, then the site's country.
    """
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
    """Return the mileage and its unit.

    A Swedish "mil" is 10 km. Elsewhere the word may mean a thousand or a mile, and so gives no mileage.
    """
    held = (cell.text for cell in entry.cells if not cell.is_shown and _UNIT_KEY.search(cell.place))
    for sign in (mileage.figure.sign, *(word for word in held if not any(map(str.isdigit, word)))):
        if _SWEDISH.fullmatch(sign):
            return (mileage.value * units.KM_PER_SWEDISH_MILE, "km") if may_be_swedish else (None, None)
        if unit := units.distance_unit(units.units_in(sign)):
            return mileage.value, unit
    return mileage.value, None


def bare_price_column(entries: Sequence[Entry], adverts: Sequence[Claims], known: Layout) -> str | None:
    """Return the column that holds prices without any currency sign, if exactly one fits.

    Sites that let visitors choose the currency may print none. The price is then the one number that mostly
    ends in 0 or 9. The mileage must be known already, since that may be a round number too.
    """
    has_mileages = sum(bool(claims["mileage"]) for claims in adverts) >= _MOST * len(adverts)
    if not has_mileages or any(claim.confidence for claims in adverts for claim in claims["price"]):
        return None
    taken = {claim.column for claims in adverts for claim in claims["mileage"]} | set(known.chosen)
    numbers = defaultdict(list)
    for cell in (cell for entry in entries for cell in entry.cells if cell.is_shown):
        for column, figure in columns_in(cell):
            if figure.kind is Kind.BARE and column not in taken and is_alone(cell, figure):
                numbers[column].append(figure.value)
    fitting = [
        column
        for column, values in numbers.items()
        if sum(value % 10 in (0, 9) for value in values) >= _MOST * len(entries)
        and median(values) >= _LEAST_USUAL_PRICE
        and (len(set(values)) >= _FEWEST or column in known.columns.get("price", ()))
        # Engines and weights differ less than prices do.
        and (max(values) >= 2 * min(values) or min(values) > 5 * _LEAST_USUAL_PRICE)
    ]
    return fitting[0] if len(fitting) == 1 else None
