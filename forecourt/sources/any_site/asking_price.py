"""Tells an advert's asking price from its other amounts, by their sizes and by the rest of its list."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Self

from forecourt.sources.any_site.claims import Claim, Confidence, agree

# An amount under this share of the largest on its advert is a rate, a fee or a saving.
SMALL_SHARE = 0.25
# An amount of at least this share of the list's usual price is large enough to be a price.
_USUAL_SHARE = 0.5
# A price is at least this many monthly payments, since few loans are shorter. Beside "€200 a month", €2,500
# is a first payment.
_RATES_IN_A_PRICE = 20
# A reduced price is at least this share of the old one.
_DEEPEST_CUT = 0.6
# In euros. If a list's median amount is larger than this, those amounts are not rates or deposits.
_LARGE_RATE = 2_500
# Two amounts in one of these ratios are a price without and with VAT. 20% and 25% are left out, since round
# prices such as 10,000 and 12,000 often differ by that much.
_VAT_FACTORS = (1.077, 1.081, 1.17, 1.19, 1.21, 1.22, 1.23, 1.24, 1.255, 1.27)
_SMALL_DOUBTS = ("rate", "side")


@dataclass(frozen=True)
class ListPrices:
    """What a whole list shows about its prices. Each advert's amounts are judged against it."""

    # The currencies that the sign on most prices can mean.
    currencies: tuple[str, ...]
    # The median price.
    usual: float
    # Whether most prices are under `_RATES_IN_A_PRICE` payments, as with one-year loans.
    has_short_loans: bool
    # The (column, doubt) pairs in which most adverts show an amount of the usual size. A class such as
    # "price-shipping" then holds prices, so it does not count against the list's cheapest cars.
    usual_places: frozenset[tuple[str, str]]

    @classmethod
    def of(cls, adverts: Sequence[list[Claim]], currencies: Sequence[str]) -> Self:
        short = sum(
            0 < max((c.value for c in claims if c.confidence), default=0) < _least_beside_rate(claims)
            for claims in adverts
        )
        usual, sums = _usual_price(adverts), defaultdict(list)
        for claim in (claim for claims in adverts for claim in claims if claim.confidence):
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
        """Return one advert's amounts that are in the right currency and large enough to be its price."""
        own = [
            claim for claim in claims if not claim.currencies or set(claim.currencies) & set(self.currencies)
        ]
        # Some sites let each seller choose the currency.
        claims = own or [claim for claim in claims if claim.currencies == claims[0].currencies]
        # What a car cost when new may be many times its price.
        sizes = (
            claim.value
            for claim in claims
            if claim.confidence >= Confidence.PLAIN
            or (claim.is_shown and claim.doubt not in ("former", "listed"))
        )
        least = SMALL_SHARE * max(sizes, default=0)
        return [
            claim
            for claim in claims
            if claim.confidence and claim.value >= least and self._is_large_enough(claim, claims)
        ]

    def _is_large_enough(self, claim: Claim, claims: list[Claim]) -> bool:
        """Whether the amount is of a price's size.

        A doubted amount can pass, since words for a rate, a saving or an old price may stand beside the price
        by chance.
        """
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
    """Return the cash price if `price` holds only with finance, and otherwise `price` itself.

    A site may strike out €15,000 and show €13,500 "with finance". It still asks €15,000 of other buyers.
    """
    financed = (claim for claim in claims if claim.doubt == "financed" and claim.is_shown)
    return next(
        (claim for claim in financed if _DEEPEST_CUT * claim.value <= price.value < claim.value), price
    )


def one_of_several(best: list[Claim], usual: list[Claim], pairs_are_few: bool) -> Claim | None:
    """Choose the price among amounts of equal confidence, or return None if nothing decides.

    `usual` are those in columns where other adverts have their only price. `pairs_are_few` says that most
    adverts in the list show just one price.
    """
    if agree(open_to_all := [claim for claim in best if claim.doubt not in ("net", "financed")]):
        return open_to_all[0]
    low, high = min(best, key=lambda claim: claim.value), max(best, key=lambda claim: claim.value)
    only_usual = usual[0] if agree(usual) else None
    if len({claim.value for claim in best}) > 2:
        return only_usual
    if any(abs(high.value - factor * low.value) <= 2 for factor in _VAT_FACTORS):
        return high
    # An amount labelled as a total may add fees and shipping or take off rebates. Either way, the lower
    # amount is taken.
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
    """Return the currencies that the sign on most adverts' first price can mean.

    A second price in another currency is a conversion, which moves with the exchange rate.
    """
    signed = ([claim for claim in claims if claim.currencies and claim.confidence] for claims in adverts)
    firsts = (
        max(claims, key=lambda claim: claim.confidence >= Confidence.PLAIN) for claims in signed if claims
    )
    return next((signs for signs, _ in Counter(claim.currencies for claim in firsts).most_common(1)), ())


def _usual_price(adverts: Sequence[list[Claim]]) -> float:
    """Return the median of each advert's largest amount, or infinity if the list has only rates."""

    def largest(of_adverts: Sequence[list[Claim]], confidence: Confidence) -> list[Claim]:
        kept = ([claim for claim in claims if claim.confidence >= confidence] for claims in of_adverts)
        return [max(claims, key=lambda claim: claim.value) for claims in kept if claims]

    if plain := largest(adverts, Confidence.PLAIN):
        return median(claim.value for claim in plain)
    doubted = largest(
        [claims for claims in adverts if len({claim.value for claim in claims}) == 1], Confidence.DOUBTED
    )
    is_large = doubted and median(claim.in_euros for claim in doubted) > _LARGE_RATE
    return median(claim.value for claim in doubted) if is_large else math.inf
