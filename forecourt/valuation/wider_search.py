"""What more a market should collect, for firmer answers."""

from collections import defaultdict
from collections.abc import Sequence

from forecourt.display.phrases import count
from forecourt.pricing.accuracy import TypicalError
from forecourt.pricing.evidence import NEAR_YEARS
from forecourt.pricing.model import PriceModel
from forecourt.pricing.rating import FEWEST_MARKET_CARS, Doubt
from forecourt.valuation.answer import Answer

# Past about this many cars, more of the same narrow the range only slowly.
SMALL_MARKET_CARS = 100
FAMILIES_NAMED = 3
_LACKS_DATA = (Doubt.ONLY_CAR, Doubt.RARE_VERSION, Doubt.OUTSIDE, Doubt.SCATTERED)


def small_market_notes(model: PriceModel) -> list[str]:
    if model.cars >= SMALL_MARKET_CARS:
        return []
    error = TypicalError.of(model.errors).error
    rough = ""
    if model.cars < FEWEST_MARKET_CARS:
        rough = f", and every verdict is rough until there are {FEWEST_MARKET_CARS}"
    # A market is mixed if it has several models, and fewer than FEWEST_MARKET_CARS of each on average.
    is_mixed = sum(map(len, model.names.values())) * FEWEST_MARKET_CARS > max(model.cars, FEWEST_MARKET_CARS)
    wider = "a search for each model that matters to you" if is_mixed else "more years or a wider area"
    return [
        f"Prices rest on only {count(model.cars, 'car')}: their typical error is about {error:.0f}%{rough}. "
        f"For firmer answers, add {wider}."
    ]


def wider_search_notes(answers: Sequence[Answer]) -> list[str]:
    """Suggest the searches that would most help the cars that have few like them in the market."""
    rare = [each.car for each in answers if each.is_rare and each.doubt in (None, *_LACKS_DATA)]
    if not rare:
        return []
    names: dict[str, str] = {}
    years = defaultdict(list)
    for car in rare:
        names.setdefault(car.model_key, f"{car['make'] or ''} {car['family'] or ''}".strip())
        years[car.model_key].append(car["year"])
    commonest = sorted(years, key=lambda key: (-len(years[key]), key))[:FAMILIES_NAMED]
    searches = [
        f"{names[key]} from {min(years[key]) - NEAR_YEARS:.0f} to {max(years[key]) + NEAR_YEARS:.0f}".strip()
        for key in commonest
    ]
    if len(answers) == 1:
        which = "Few cars like it are known"
    else:
        which = f"For {count(len(rare), 'car')}, few alike are known"
    return [f"{which}. A search would help, for {'; '.join(searches)}."]
