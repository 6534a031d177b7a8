"""How long the reader of any site takes over pages of the largest size, and whether changed pages crash it.

    python -m benchmarks.page_reading [ROUNDS] [DATA]

The large pages are made up. With DATA, its real result pages are changed at random too.
"""

import gzip
import json
import random
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from forecourt.sources.any_site.source import AnySite
from forecourt.sources.document import MAX_PAGE_BYTES, Document
from forecourt.sources.page import PageError
from tests.sources.any_site.test_fuzz import PAGES, check, mutated
from tests.sources.made_up_results import CARS, SITE, card, record

PADDING = '<div class="gallery"><img src="/a.jpg" alt=""><button type="button">Save</button></div>' * 50
OTHER_KEYS = {f"detail{n}": {"code": n, "label": "Something"} for n in range(60)}


def car(number: int) -> dict[str, object]:
    return CARS[number % len(CARS)] | {
        "id": 10**7 + number,
        "price": 5_000 + number,
        "mileage": 9_000 + number,
    }


# Each is an opening, a piece that is repeated up to the limit of a page's size, and a closing.
LARGE: dict[str, tuple[str, Callable[[int], str], str]] = {
    "cards of a usual size": ("<main>", lambda n: card(car(n)).replace("<ul>", PADDING + "<ul>"), ""),
    "small cards": (
        "<main>",
        lambda n: card(car(n)).replace("<ul>", PADDING[: len(PADDING) // 5] + "<ul>"),
        "",
    ),
    "bare cards": ("<main>", lambda n: card(car(n)), ""),
    "bare records": ("<script>window.ads = [", lambda n: json.dumps(record(car(n))) + ",", "{}]</script>"),
    "records of a usual size": (
        "<script>window.ads = [",
        lambda n: json.dumps(record(car(n)) | OTHER_KEYS) + ",",
        "{}]</script>",
    ),
    "literals": ("<script>", lambda n: f'a{n}={{"b":c{n}}};', "</script>"),
    "other data": (
        "<script>window.all = [",
        lambda n: json.dumps({f"k{n}": {"a": n, "b": "c"}, "x": 1}) + ",",
        "{}]</script>",
    ),
    "links": ("<main>", lambda n: f'<a class="c{n % 999}" href="/p{n % 97}/{n}">Ford {n}</a>', ""),
    "a program": ("<script>", lambda n: f"a{n}={{b:[{n},'c',", "</script>"),
    "plain text": ("", lambda n: "{name}\n{year}\n{mileage} km\n€{price}\n".format(**car(n)), ""),
    "prose": ("<main>", lambda n: f"<p>Line {n} of 2019 costs {n} € and has gone {n} km so far</p>", ""),
    "empty elements": ("<main>", lambda n: "<i></i>", ""),
}


def largest(opening: str, piece: Callable[[int], str], closing: str) -> str:
    pieces, size = [opening], 1_000
    while (size := size + len((following := piece(len(pieces))).encode())) < MAX_PAGE_BYTES:
        pieces.append(following)
    return "".join(pieces) + closing


def main(rounds: str = "300", data: str = "") -> None:
    for name, parts in LARGE.items():
        text, outcome, start = largest(*parts), "refused", time.perf_counter()
        with suppress(PageError):
            outcome = f"{len(AnySite().read(Document(text, SITE)).listings):,} cars"
        print(f"10 MB of {name}: {time.perf_counter() - start:.1f} s, {outcome}", flush=True)
    real = sorted(Path(data).glob("results/*/*.html.gz")) if data else []
    texts = [(text, int(rounds)) for text in PAGES.values()]
    texts += [
        (Document.decode_saved(gzip.decompress(path.read_bytes())).text, int(rounds) // 30) for path in real
    ]
    dice = random.Random(0)
    for text, times in texts:
        for _ in range(times):
            check(mutated(text, dice))
    print(f"{sum(times for _, times in texts):,} changed pages, and no crash")


if __name__ == "__main__":
    main(*sys.argv[1:])
