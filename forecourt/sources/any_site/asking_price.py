"""Tells an advert's asking price from its other amounts, by their sizes and by the rest of its list."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Self

from forecourt.sources.any_site.claims import Claim, Standing, agree

# An amount under this share of the largest on its advert is a rate, a fee or a saving.
SMALL_SHARE = 0.25
# An amount of at least this share of the list's usual price may be a price.
_USUAL_SHARE = 0.5
# Few loans run so short that the price is less than this many of its rates.
_RATES_IN_A_PRICE = 20
# A cut leaves more than this of the old price.
_DEEPEST_CUT = 0.6
# In euros. No list's usual rate or deposit is larger.
_LARGE_RATE = 2_500
# Those that round prices also differ by, 20% and 25%, are left out.
_VAT_FACTORS = (1.077, 1.081, 1.17, 1.19, 1.21, 1.22, 1.23, 1.24, 1.255, 1.27)
_SMALL_DOUBTS = ("rate", "side")


@dataclass(frozen=True)
class ListPrices:
    """What a list's adverts show of its prices."""

    # What the sign on most of them can mean.
    currencies: tuple[str, ...]
    usual: float
    # Whether most of its prices are only a few of their rates, as for loans of a year.
    has_short_loans: bool
    # Each column, with the doubt about it, in which the adverts show sums of the usual size all the same.
    # A class name such as "price-shipping" then says nothing against its cheapest cars.
    usual_places: frozenset[tuple[str, str]]

    @classmethod
    def of(cls, adverts: Sequence[list[Claim]], currencies: Sequence[str]) -> Self:
        short = sum(
            0 < max((c.value for c in claims if c.standing), default=0) < _least_beside_rate(claims)
            for claims in adverts
        )
        usual, sums = _usual_price(adverts), defaultdict(list)
        for claim in (claim for claims in adverts for claim in claims if claim.standing):
            sums[claim.column, claim.doubt].append(claim.value)
        places = (
            place
            for place, found in sums.items()
            if 2 * len(found) > len(adverts) and median(found) >= _USUAL_SHARE * usual
        )
        return cls(
            tuple(currencies) or _usual_currencies(adverts),
            usual,
            2 * short > len(adverts),
            frozenset(places),
        )

    def possible(self, claims: list[Claim]) -> list[Claim]:
        own = [
            claim for claim in claims if not claim.currencies or set(claim.currencies) & set(self.currencies)
        ]
        # Some sites let each seller choose the currency.
        claims = own or [claim for claim in claims if claim.currencies == claims[0].currencies]
        # What a car cost when new may be many times its price.
        sizes = (
            claim.value
            for claim in claims
            if claim.standing >= Standing.PLAIN
            or (claim.is_shown and claim.doubt not in ("former", "listed"))
        )
        least = SMALL_SHARE * max(sizes, default=0)
        return [
            claim
            for claim in claims
            if claim.standing and claim.value >= least and self._is_large_enough(claim, claims)
        ]

    def _is_large_enough(self, claim: Claim, claims: list[Claim]) -> bool:
        """Words for a rate, a saving or an old price may stand beside the price by chance."""
        is_usual = claim.value >= _USUAL_SHARE * self.usual
        if claim.doubt == "former":
            return is_usual and not any(
                other.value < claim.value and other.doubt not in _SMALL_DOUBTS for other in claims
            )
        least = _least_beside_rate(claims)
        if claim.doubt in _SMALL_DOUBTS:
            return is_usual or 0 < least <= claim.value or (claim.column, claim.doubt) in self.usual_places
        # A low sum that only a few of its rates would pay is a lease's first payment.
        return is_usual or self.has_short_loans or claim.value >= least


def _least_beside_rate(claims: list[Claim]) -> float:
    """The least price that fits the advert's rate, or 0 without one."""
    return _RATES_IN_A_PRICE * min((claim.value for claim in claims if claim.doubt == "rate"), default=0)


def cash_price(price: Claim, claims: list[Claim]) -> Claim:
    """Under "price with finance" a site strikes out the cash price, which it still asks of others."""
    financed = (claim for claim in claims if claim.doubt == "financed" and claim.is_shown)
    return next(
        (claim for claim in financed if _DEEPEST_CUT * claim.value <= price.value < claim.value), price
    )


def one_of_several(best: list[Claim], usual: list[Claim], pairs_are_few: bool) -> Claim | None:
    """Of amounts that stand equal. The `usual` ones are where other adverts have their only price."""
    if agree(open_to_all := [claim for claim in best if claim.doubt not in ("net", "financed")]):
        return open_to_all[0]
    low, high = min(best, key=lambda claim: claim.value), max(best, key=lambda claim: claim.value)
    only_usual = usual[0] if agree(usual) else None
    if len({claim.value for claim in best}) > 2:
        return only_usual
    if any(abs(high.value - factor * low.value) <= 2 for factor in _VAT_FACTORS):
        return high
    # A total is higher by fees and shipping, and lower by rebates.
    if "sum" in (low.doubt, high.doubt) or (only_usual and only_usual.is_same(low)):
        return low
    # Words beside an amount say what else it is, even if they are not understood.
    if only_usual and low.has_words and not only_usual.has_words:
        return only_usual
    # Where most cars have one price and a few have two, those few were reduced.
    if pairs_are_few and low.is_shown and low.value >= _DEEPEST_CUT * high.value:
        return low if not usual or high.doubt == "listed" else None
    return None if low.doubt else only_usual


def _usual_currencies(adverts: Sequence[list[Claim]]) -> tuple[str, ...]:
    """Of each advert's first price. A second currency is a conversion, which moves with the exchange rate."""
    signed = ([claim for claim in claims if claim.currencies and claim.standing] for claims in adverts)
    firsts = (max(claims, key=lambda claim: claim.standing >= Standing.PLAIN) for claims in signed if claims)
    return next((signs for signs, _ in Counter(claim.currencies for claim in firsts).most_common(1)), ())


def _usual_price(adverts: Sequence[list[Claim]]) -> float:
    """Infinite for a list that shows only rates and deposits."""

    def largest(of_adverts: Sequence[list[Claim]], standing: Standing) -> list[Claim]:
        kept = ([claim for claim in claims if claim.standing >= standing] for claims in of_adverts)
        return [max(claims, key=lambda claim: claim.value) for claims in kept if claims]

    if plain := largest(adverts, Standing.PLAIN):
        return median(claim.value for claim in plain)
    doubted = largest(
        [claims for claims in adverts if len({claim.value for claim in claims}) == 1], Standing.DOUBTED
    )
    is_large = doubted and median(claim.in_euros for claim in doubted) > _LARGE_RATE
    return median(claim.value for claim in doubted) if is_large else math.inf
