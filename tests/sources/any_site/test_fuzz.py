"""Whatever a page holds, the reader gives storable listings or a PageError."""

import json
import random
import re
from contextlib import suppress

import pytest

from forecourt.crawling.records import page_record
from forecourt.sources.any_site.source import AnySite
from forecourt.sources.document import Document
from forecourt.sources.page import PageError
from tests.sources.any_site.test_state import LITERAL, STATE, TEXT, flight, nuxt_3
from tests.sources.any_site.test_text_and_adverts import ADVERT
from tests.sources.made_up_results import CARS, cards, next_data, page
from tests.sources.test_malformed_pages import ODD_VALUES

PAGES = {
    "cards": page(f'<h1>80 cars</h1>{cards()}<h2>Similar cars</h2>{cards(CARS[:2])}<a href="?page=2">2</a>'),
    "cards and data": page(cards(CARS[:3]) + next_data(STATE)),
    "nuxt 2": page(f"<script>window.__NUXT__=(function(a){{return {LITERAL}}}(1));</script>"),
    "nuxt 3": page(nuxt_3(STATE)),
    "flight": page(flight(TEXT)),
    "advert": page(ADVERT + cards()),
    "text": "".join("{name}\n{year}\n{mileage:,} km\n€{price:,}\n".format(**car) for car in CARS),
}
ODD_PIECES = [
    *ODD_VALUES,
    *"<>\"'{}[]\\,.€0\n",
    "",
    "0 km",
    "€0",
    "٢٠١٨",
    "1億",
    "½",
    "①",
    "<td>",
    "<h1>",
    "</div>",
    "9" * 400,
]
PIECE = re.compile(r"<[^<>]*>|\w+|.", re.S)


def mutated(text, dice):
    pieces = PIECE.findall(text)
    for _ in range(dice.randint(1, 6)):
        at = dice.randrange(len(pieces))
        moved = pieces[(start := dice.randrange(len(pieces))) : start + dice.randint(1, 30)]
        pieces[at : at + dice.choice([0, 1, 1, 9])] = dice.choice([[dice.choice(ODD_PIECES)], moved])
    return "".join(pieces)


def check(text):
    for read in (AnySite().parse, AnySite().read_one):
        with suppress(PageError):
            # Not `read`, which would turn a slip into a PageError.
            found = read(Document(text, "https://cars.example/ad/7200000" * (len(text) % 2)))
            json.dumps(page_record(found), allow_nan=False, ensure_ascii=False).encode()
            assert len({row.id for row in found.listings if row.id}) == len(found.listings)


@pytest.mark.parametrize("name", PAGES)
def test_a_page_changed_anywhere_is_read_or_refused(name):
    dice = random.Random(name)
    for _ in range(40):
        check(mutated(PAGES[name], dice))
