"""Settles each advert's price, mileage and year among its claims, by what the whole list shows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from forecourt.sources.any_site import misleading
from forecourt.sources.any_site.amounts import as_price
from forecourt.sources.any_site.asking_price import ListPrices, cash_price, one_of_several
from forecourt.sources.any_site.cells import Cell
from forecourt.sources.any_site.claims import Claim, Claims, Confidence, agree, columns_in
from forecourt.sources.any_site.mileage_and_year import as_mileage, as_year
from forecourt.sources.any_site.words import meanings
from forecourt.sources.layout import FIGURES, Layout

_LONGEST_NOTICE = 30
_READERS = {"price": as_price, "mileage": as_mileage, "year": as_year}


def claims_of(cells: Sequence[Cell], chosen: Mapping[str, str]) -> Claims:
    """Return an advert's candidates for each field. `chosen` has the user's corrections of columns."""
    claims: Claims = {field: [] for field in FIGURES}
    for cell in cells:
        for column, figure in columns_in(cell):
            claim = Claim(column, figure, cell.is_shown)
            for field, read in _READERS.items():
                if chosen.get(column) == field:
                    claims[field].append(replace(claim, confidence=Confidence.CHOSEN))
                elif column not in chosen and (found := read(cell, claim)):
                    claims[field].append(found)
    if any(
        cell.is_shown and "on_request" in meanings("notice", cell.text)
        for cell in cells
        if len(cell.text) <= _LONGEST_NOTICE
    ):
        claims["price"] = [claim for claim in claims["price"] if claim.confidence != Confidence.DOUBTED]
    return claims


class Judge:
    """Learns from a whole list which columns to believe, and then settles each advert's figures."""

    def __init__(self, adverts: Sequence[Claims], known: Layout) -> None:
        """Study the list. What is `known` from earlier pages still holds, and this page adds to it."""
        self._known = known
        self._rare_words = misleading.rare_year_words(adverts)
        self._prices = ListPrices.of([claims["price"] for claims in adverts], known.currencies)
        trusted = {column for columns in known.columns.values() for column in columns}
        found = misleading.short_distances(adverts) | misleading.constant_years(adverts)
        self._passed_over = set(known.misleading) | found - trusted
        for field in FIGURES:
            self._passed_over |= (
                misleading.contradicted(field, adverts, partial(self._leading, field)) - trusted
            )
        self._misleading = set(self._passed_over)
        # These columns are skipped on this page but not stored in the layout: a search that is sorted by
        # price may start with a page of scrap.
        self._passed_over |= misleading.too_cheap(adverts)
        leading = {field: [self._leading(field, claims[field]) for claims in adverts] for field in FIGURES}
        # How often each column gave the field on an advert that left no doubt.
        self._sure = {
            field: Counter(
                column for best in filter(agree, found) for column in {claim.column for claim in best}
            )
            for field, found in leading.items()
        }
        # A column is known to mislead only where another one gives its field.
        for field in (field for field in FIGURES if not self._sure[field]):
            self._misleading -= {claim.column for claims in adverts for claim in claims[field]} - set(
                known.misleading
            )
        self._pairs_are_few = 2 * sum(not agree(best) for best in leading["price"] if best) < len(adverts)

    @property
    def currencies(self) -> tuple[str, ...]:
        return self._prices.currencies

    @property
    def layout(self) -> Layout:
        columns = {
            field: sorted({*self._known.columns.get(field, ()), *self._sure[field]}) for field in FIGURES
        }
        return Layout(columns, sorted(self._misleading), list(self.currencies), self._known.chosen)

    def settle(self, field: str, claims: list[Claim]) -> Claim | None:
        """Return the claim that gives the field, or None if there is none or a conflict cannot be settled.

        The card and the page's data are settled apart, and then compared. Where their prices differ, the card
        wins, unless it is in another currency.
        """
        if chosen := next((claim for claim in claims if claim.confidence == Confidence.CHOSEN), None):
            return chosen
        shown = self._best(field, claims, is_shown=True)
        data = self._one_of(field, self._best(field, claims, is_shown=False), claims)
        seen = self._one_of(field, shown, claims)
        if data is None:
            return seen
        if not shown:
            ruled_out = (
                claim for claim in claims if claim.is_shown and claim.confidence == Confidence.RULED_OUT
            )
            return None if any(map(data.is_same, ruled_out)) else data
        if same := next(filter(data.is_same, shown), None):
            # Data is exact where a card rounds, but only the card says what its sign is.
            month = same.figure.month or data.figure.month
            exact = replace(same, figure=replace(same.figure, value=data.value, month=month))
            return cash_price(exact, claims) if field == "price" else exact
        if seen is None or field != "price":
            is_also_shown = data.confidence == Confidence.LABELLED and any(
                c.is_shown and data.is_same(c) for c in claims
            )
            return seen if seen and seen.confidence >= data.confidence and not is_also_shown else data
        # Data gives the seller's own currency, where the page may show the visitor's.
        is_converted = (
            data.currencies and seen.currencies and set(data.currencies).isdisjoint(seen.currencies)
        )
        return data if is_converted else seen

    def _leading(self, field: str, claims: list[Claim]) -> list[Claim]:
        """Return the user's choice, else the card's best claims, else the data's."""
        chosen = [claim for claim in claims if claim.confidence == Confidence.CHOSEN]
        return chosen or self._best(field, claims, is_shown=True) or self._best(field, claims, is_shown=False)

    def _best(self, field: str, claims: list[Claim], is_shown: bool) -> list[Claim]:
        """Return the believable claims of the highest confidence, from the card or from the data."""
        kept = [claim for claim in claims if claim.column not in self._passed_over]
        if field == "year":
            kept = [claim for claim in kept if claim.doubt not in self._rare_words]
        possible = [
            claim
            for claim in (self._prices.possible(kept) if field == "price" else kept)
            if claim.is_shown == is_shown
        ]
        top = max((claim.confidence for claim in possible), default=None)
        best = [claim for claim in possible if claim.confidence == top]
        if field == "price" and top == Confidence.LABELLED and is_shown and not best[0].has_words:
            # "Special price" may head both the old price and the new.
            best += [
                c
                for c in possible
                if c.confidence == Confidence.PLAIN
                and not (c.doubt or c.has_words)
                and c.value < best[0].value
            ]
        return best

    def _one_of(self, field: str, best: list[Claim], claims: list[Claim]) -> Claim | None:
        """Choose among equally confident claims, or return None if nothing decides.

        For a mileage or a year, a long distance wins, then a column that other adverts use, and then a value
        that the advert repeats elsewhere.
        """
        if not best:
            return None
        if agree(best):
            fullest = min(
                best, key=lambda claim: (claim.figure.scale, not claim.figure.sign, not claim.figure.month)
            )
            return cash_price(fullest, claims) if field == "price" else fullest
        known = self._known.columns.get(field, ())
        usual = [claim for claim in best if claim.column in known or self._sure[field][claim.column] > 1]
        if field == "price":
            return one_of_several(best, usual, self._pairs_are_few)
        long = [claim for claim in best if field == "mileage" and claim.value >= misleading.SHORT_DISTANCE]
        lesser = [claim for claim in claims if claim.confidence < best[0].confidence]
        repeated = [claim for claim in best if any(map(claim.is_same, lesser))]
        return next((few[0] for few in (long, usual, repeated) if agree(few)), None)
