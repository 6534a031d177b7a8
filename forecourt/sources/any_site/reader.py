"""Decides whether a page shows results, an empty search or one advert, and reads it so."""

from dataclasses import replace
from functools import cached_property

from forecourt.display.phrases import count
from forecourt.listings.flags import may_say_sold
from forecourt.listings.record import Flag, Listing
from forecourt.sources import links
from forecourt.sources.advert_ids import NOWHERE, card_id, numbered_id
from forecourt.sources.any_site import advert, joining, limits, runs, sections
from forecourt.sources.any_site.cards import Card, address_shape, cards_of_adverts, find_cards
from forecourt.sources.any_site.cells import CardReader, Entry
from forecourt.sources.any_site.columns import with_set_aside
from forecourt.sources.any_site.listings import read_listings
from forecourt.sources.any_site.outline import SIGNS, Outline, outline_of
from forecourt.sources.any_site.records import RecordList, record_lists
from forecourt.sources.any_site.state import embedded_data
from forecourt.sources.challenge import refuse_challenge
from forecourt.sources.document import Document
from forecourt.sources.layout import INCLUDE, SET_ASIDE, Layout
from forecourt.sources.linked_cars import read_linked_cars
from forecourt.sources.page import End, Page, PageError
from forecourt.sources.paging import with_paging
from forecourt.sources.totals import printed_total

# A card describes a whole car if it has this many of price, make, year and mileage.
_FACTS_OF_A_CAR = 3
# An advert's own page may have this many similar boxes, for different screens. More make it a list.
_LIKE_BOXES_OF_AN_ADVERT = 3
# With more prices than this that no card explains, a page's "no results" is not believed.
_STRAY_PRICES = 10
_ONLY_TEXT = (
    "This is plain text, which is read less surely than a page: check each car, and how many there are."
)


class PageReader:
    def __init__(self, document: Document, layout: Layout) -> None:
        self._document, self._layout, self._address = document, layout, document.address
        self._base = document.base or NOWHERE
        self._linked = read_linked_cars(document)

    def linked_page(self) -> Page | None:
        """Read only the cars in the JSON-LD or, failing that, the links to adverts, as `schema-org` does."""
        if self._linked.advert:
            return Page((self._linked.advert,), is_advert=True)
        if self._linked.is_empty:
            return Page((), total=self._linked.claimed)
        rows = list(self._linked.rows) or links.bare_rows(self._document)
        if not rows:
            return None
        if not any(row.price for row in rows) or may_say_sold(self._document.text):
            rows = self._with_card_prices_and_badges(rows)
        # Searching the text for a total takes longer than all the rest, and is not needed beside a claim.
        printed = None if self._linked.claimed > len(rows) else self._total
        return with_paging(Page(tuple(rows)), self._document, self._linked.claimed, printed)

    def page(self) -> Page | None:
        """Read the page as one advert, as an empty search or as results, whichever it is."""
        if (self._linked.advert or self._is_advert()) and (page := self.advert()):
            return page
        if self._linked.is_empty:
            return Page((), total=self._linked.claimed)
        if self._says_empty():
            # A page that a script has yet to fill may say "no results" too. So the end is unknown, and the
            # search's cars are checked at their own addresses before they count as gone.
            return Page((), total=self._linked.claimed, end=End.UNKNOWN)
        is_unproven = not (self._total or self._linked.rows or self._has_records) and self._own
        if is_unproven and sections.follows_empty(self._own[0], self._outline):
            raise PageError(
                "The page says that the search found nothing, so its cars may be only suggestions."
            )
        return self._results()

    def advert(self) -> Page | None:
        car, entry = self._linked.advert, Entry(self._address or None)
        if self._headline is not None:
            if not car and advert.says_gone(self._outline, self._headline):
                raise PageError("The page says that the advert is no longer on offer.")
            entry.cells = advert.advert_cells(self._outline, self._headline, self._other_cars)
            entry.cells += advert.own_record(self._lists, self._address)
        listings, reading = read_listings(
            [joining.linked_entry_with_gaps_filled(car, entry) if car else entry], Layout(), self._address
        )
        is_described = car or any(row.make and (row.year or row.mileage) for row in listings)
        return Page(tuple(listings), is_advert=True, reading=reading) if is_described else None

    @property
    def shows_list(self) -> bool:
        """Whether results come before anything that could be the page's own car."""
        if self._document.is_plain_text:
            headlines = runs.headline_cards(self._outline)[: runs.FEWEST]
            between = self._outline.lines[headlines[0].start : headlines[-1].start] if headlines else []
            return len(headlines) == runs.FEWEST and not any(map(advert.introduces_suggestions, between))
        whole = self._whole_cards
        if self._linked.advert or len(whole) < runs.FEWEST:
            return False
        return not self._has_own_car_above(whole[0])

    def _results(self) -> Page | None:
        reader = CardReader(self._outline)
        cards = self._priced(self._own)
        limits.refuse_past(limits.ADVERTS, max(len(cards), len(self._linked.rows)), "adverts")
        shown = joining.merged(list(map(reader.entry, cards)))
        suggested = [Entry(card.url) for card in self._suggested]
        entries, records = joining.with_data(shown, suggested, self._lists)
        entries = joining.with_linked(entries, suggested, list(map(joining.linked_entry, self._linked.rows)))
        listings, reading = read_listings(joining.merged(entries), self._layout, self._address)
        if self._document.is_plain_text and not self._lists:
            # Without a price, a line with a make in it may be any part of the page.
            listings = [listing for listing in listings if listing.price]
            reading = replace(reading, notes=(_ONLY_TEXT, *reading.notes))
        if suggested and self._own:
            reading = replace(
                reading,
                notes=(f"Set aside, as only suggested: {count(len(suggested), 'car')}.", *reading.notes),
            )
        if listings and (self._linked.rows or _are_described(listings)):
            reading = with_set_aside(reading, self._read_unfiltered(self._suggested))
            claimed = max(self._linked.claimed, (records and records.total) or 0)
            return with_paging(Page(tuple(listings), reading=reading), self._document, claimed, self._total)
        if rows := [] if suggested and not self._own else links.bare_rows(self._document):
            return with_paging(Page(tuple(rows)), self._document, self._linked.claimed, self._total)
        refuse_challenge(self._document)
        raise PageError(self._why_not(entries))

    def _with_card_prices_and_badges(self, rows: list[Listing]) -> list[Listing]:
        """Add prices and "sold" badges from the cards to the JSON-LD's rows.

        The cards' prices are used only if no row has one. Sites often mark a card as sold and leave its
        JSON-LD as it was.
        """
        ids = [card_id(row.url) if row.url else None for row in rows]
        cards = cards_of_adverts(self._outline, self._address, self._base, set(filter(None, ids)))
        on_cards = {listing.id: listing for listing in self._read_unfiltered(cards)}
        has_prices = any(row.price for row in rows)

        def with_card(row: Listing, shown: Listing | None) -> Listing:
            if shown and shown.price and not has_prices:
                row = replace(row, price=shown.price, currency=shown.currency)
            return replace(row, flags=(*row.flags, Flag.SOLD)) if shown and Flag.SOLD in shown.flags else row

        return [with_card(row, on_cards.get(id or "")) for row, id in zip(rows, ids, strict=True)]

    def _read_unfiltered(self, cards: list[Card]) -> list[Listing]:
        """What each card says, whether or not that is enough to be a car."""
        limits.refuse_past(limits.ADVERTS, len(cards), "adverts")
        entries = joining.merged(list(map(CardReader(self._outline).entry, cards)))
        return read_listings(entries, Layout(chosen={SET_ASIDE: INCLUDE}), self._address)[0] if cards else []

    def _why_not(self, entries: list[Entry]) -> str:
        if self._suggested and not self._own:
            return "The page shows only suggested cars, and does not say that the search is empty."
        if entries and self._outline.count("price", 0, len(self._outline.lines)):
            return (
                "Forecourt found no cars on the page: too few of its items name a make, a year and a price."
            )
        if "<script" in self._document.text:
            return (
                "Forecourt found no cars on the page. If the site draws them with a script, which Forecourt "
                "never runs, copy or save the page from your browser."
            )
        return "Forecourt found no cars on the page: check that it shows results or an advert."

    def _signs(self, card: Card) -> set[str]:
        return self._outline.signs(card.start, card.end)

    @cached_property
    def _outline(self) -> Outline:
        return outline_of(self._document)

    @cached_property
    def _lists(self) -> list[RecordList]:
        return record_lists(embedded_data(self._document, self._outline), self._base)

    @cached_property
    def _cards(self) -> list[Card]:
        return [card for card in find_cards(self._outline, self._address, self._base) if self._signs(card)]

    @cached_property
    def _total(self) -> int | None:
        return printed_total(self._document)

    @cached_property
    def _own(self) -> list[Card]:
        """The cards that are the search's own results, and not suggestions."""
        if self._layout.includes_all:
            return self._cards
        return sections.own_results(self._cards, self._outline, self._total)

    @cached_property
    def _suggested(self) -> list[Card]:
        own = set(self._own)
        return [card for card in self._cards if card not in own]

    @cached_property
    def _other_cars(self) -> list[Card]:
        """If the page is an advert, the cards that are not part of it."""
        return [
            c
            for c in self._cards
            if c.url and not any(box.tag == "h1" for box in self._outline.within(c.box))
        ]

    @cached_property
    def _whole_cards(self) -> list[Card]:
        others = set(self._other_cars)
        return [card for card in self._own if card in others and len(self._signs(card)) >= _FACTS_OF_A_CAR]

    @cached_property
    def _headline(self) -> int | None:
        return advert.headline(self._outline, self._other_cars)

    @property
    def _has_records(self) -> bool:
        return any(len(records.entries) > 1 and not records.is_suggested for records in self._lists)

    def _priced(self, cards: list[Card]) -> list[Card]:
        """The cards or, if their boxes hold no prices, the runs of lines that do."""

        def priced(of: list[Card]) -> int:
            return sum("price" in self._signs(card) for card in of)

        is_explained = self._has_records or self._linked.rows or (self._suggested and not cards)
        if 2 * priced(cards) > len(cards) or is_explained:
            return cards
        spread = runs.spread(cards, self._outline) or runs.spread(
            runs.headline_cards(self._outline), self._outline
        )
        return spread if 2 * priced(spread) > max(len(spread), 2 * priced(cards)) else cards

    def _is_advert(self) -> bool:
        """Whether the page is one advert: it shows no list, or its address is like those of its cars."""
        if self._headline is None or len(self._linked.rows) > 1:
            return False
        is_numbered = bool(self._address and numbered_id(self._address))
        if whole := self._whole_cards:
            is_like = is_numbered and address_shape(self._address) in {
                address_shape(c.url or "") for c in whole
            }
            return is_like and self._has_own_car_above(whole[0])
        if self._document.is_plain_text:
            return len(runs.headline_cards(self._outline)) < runs.FEWEST
        has_heading = any(box.tag == "h1" for box in self._outline.lines[self._headline].box.lineage())
        is_list = (self._has_records and not is_numbered) or (self._total or 0) > 1
        is_list |= sum(not card.url for card in self._own) > _LIKE_BOXES_OF_AN_ADVERT
        return has_heading and not is_list and not sections.says_empty(self._cards, self._outline)

    def _has_own_car_above(self, card: Card) -> bool:
        title = self._headline
        return (
            title is not None and title < card.start and self._outline.signs(title, card.start) == set(SIGNS)
        )

    def _says_empty(self) -> bool:
        """Whether the search found nothing.

        Wrongly believing that could end all its cars, so any sign of results outweighs the page's words.
        """
        if self._total:
            return False
        if whole := [card for card in self._own if len(self._signs(card)) >= _FACTS_OF_A_CAR]:
            return sections.main_heading_says_empty(whole[0], self._outline)
        prices = self._outline.count("price", 0, len(self._outline.lines))
        prices -= sum(self._outline.count("price", card.start, card.end) for card in self._suggested)
        has_data = (self._linked.rows or self._has_records) and not self._suggested
        return (
            not has_data and prices <= _STRAY_PRICES and sections.says_empty(self._suggested, self._outline)
        )


def _are_described(listings: list[Listing]) -> bool:
    """Whether enough of the listings have a car's facts for the page to count as a list of cars."""
    facts = (
        sum(fact is not None for fact in (row.price, row.make, row.year, row.mileage)) for row in listings
    )
    # Some sites show only a title and a price, and leave the rest to the advert's own page.
    are_named = 2 * sum(bool(row.url and row.price and row.make and row.model) for row in listings) > len(
        listings
    )
    is_list = are_named and len(listings) >= runs.FEWEST
    return is_list or 3 * sum(number >= _FACTS_OF_A_CAR for number in facts) >= len(listings)
