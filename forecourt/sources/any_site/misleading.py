"""Columns that look like a price, a mileage or a year on one advert, and not across the whole list."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import median

from forecourt.sources.any_site.asking_price import SMALL_SHARE
from forecourt.sources.any_site.claims import Claim, Claims, Confidence
from forecourt.system import clock

# It takes this many adverts to show a pattern.
_FEWEST = 3
# A distance below this may be to the seller, or an electric car's range.
SHORT_DISTANCE = 1_000
_DELIVERY_DISTANCE = 100
_YEARS_OF_USE, _YEARS_TO_SCRAP = 3, 14
# In euros: the lowest believable median price of a list. The second holds where the cars' median age is over
# `_YEARS_TO_SCRAP`.
_LEAST_USUAL_PRICE, _LEAST_SCRAP_PRICE = 450, 45


def short_distances(adverts: Sequence[Claims]) -> set[str]:
    """Return the columns whose distances are too short to be the mileages of used cars."""

    def of_driven_cars() -> Iterator[tuple[str, float]]:
        for claims in adverts:
            is_old = bool(claims["year"]) and min(map(_age, claims["year"])) >= _YEARS_OF_USE
            has_long = any(claim.value >= SHORT_DISTANCE for claim in claims["mileage"])
            for claim in claims["mileage"]:
                if claim.figure.sign and (has_long or (is_old and claim.value > _DELIVERY_DISTANCE)):
                    yield claim.column, claim.value

    return {
        column
        for column, values in _by_column(of_driven_cars()).items()
        if len(values) >= _FEWEST and max(values) < 3 * SHORT_DISTANCE and median(values) < SHORT_DISTANCE
    }


def constant_years(adverts: Sequence[Claims]) -> set[str]:
    """Return the columns with one year for all, while another column varies. They date the adverts."""
    years = _by_column((claim.column, claim.value) for claims in adverts for claim in claims["year"])
    distinct = {
        column: len(set(values))
        for column, values in years.items()
        if len(values) >= max(_FEWEST, len(adverts) / 2)
    }
    return {column for column, number in distinct.items() if number == 1 and max(distinct.values()) > 2}


def rare_year_words(adverts: Sequence[Claims]) -> set[str]:
    """Return the unknown words that stand before a year on fewer than half of the adverts.

    Words on most adverts are the year's label. Rare ones tell of something else, as in "new clutch 2023".
    """
    times = Counter(
        words for claims in adverts for words in {claim.doubt for claim in claims["year"]} if words
    )
    return {words for words, number in times.items() if len(adverts) >= _FEWEST and 2 * number < len(adverts)}


def too_cheap(adverts: Sequence[Claims]) -> set[str]:
    """Return the columns whose amounts are too small for prices: unlabelled rates, or thousands."""
    ages = [_age(claims["year"][0]) for claims in adverts if claims["year"]]
    least = _LEAST_SCRAP_PRICE if ages and median(ages) > _YEARS_TO_SCRAP else _LEAST_USUAL_PRICE
    prices = (
        claim for claims in adverts for claim in claims["price"] if claim.confidence >= Confidence.PLAIN
    )
    return {
        column
        for column, sums in _by_column((claim.column, claim.in_euros) for claim in prices).items()
        if median(sums) < (least if len(sums) >= _FEWEST else _LEAST_SCRAP_PRICE)
    }


def contradicted(
    field: str, adverts: Sequence[Claims], best: Callable[[list[Claim]], list[Claim]]
) -> set[str]:
    """Return the data columns that mostly differ from the `best` claims on the cards.

    Such a column may hold cents, prices without VAT, or another unit.
    """

    def agreements() -> Iterator[tuple[str, float]]:
        for claims in (claims[field] for claims in adverts):
            shown = [
                claim
                for claim in best([claim for claim in claims if claim.is_shown])
                if claim.confidence >= Confidence.PLAIN
            ]
            for held in (claim for claim in claims if shown and not claim.is_shown):
                # A far larger price in the data shows that the card has only a rate, unless it is in cents.
                ratio = held.value / max(shown[0].value, 1)
                if field != "price" or ratio * SMALL_SHARE <= 1 or math.log10(ratio) % 1 < 1e-3:
                    yield held.column, any(map(held.is_same, shown))

    agreed = _by_column(agreements())
    return {
        column for column, found in agreed.items() if len(found) >= _FEWEST and 2 * sum(found) < len(found)
    }


def _age(year: Claim) -> float:
    return clock.today().year - year.value


def _by_column(values: Iterable[tuple[str, float]]) -> dict[str, list[float]]:
    found = defaultdict(list)
    for column, value in values:
        found[column].append(value)
    return found
