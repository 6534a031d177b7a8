"""hasznaltauto.hu (Hungary). Advert pages add equipment, condition and colour."""

import re
from dataclasses import replace
from typing import Any

from selectolax.lexbor import LexborNode

from forecourt.listings.families import split_model
from forecourt.listings.names import name_key, plain_words
from forecourt.listings.record import Flag, Listing
from forecourt.listings.units import engine_measures, horsepower
from forecourt.listings.vocabulary import read_word, split_make
from forecourt.sources import urls, values
from forecourt.sources.advert_ids import described_id
from forecourt.sources.document import Document
from forecourt.sources.page import Page
from forecourt.sources.prices import Price, own_text, read_price
from forecourt.sources.source import Source
from forecourt.sources.values import all_texts, count, first_link, first_text, known, month, number, year

_HOME = "https://www.hasznaltauto.hu/"
_ADVERT_PATH = re.compile(r"-(\d{5,})/?$")
_NAMES_IN_PATH = re.compile(r"/([^/]+)/([^/]+)/[^/]+-\d+/?$")
# The first of these labels that has an amount gives the price. The base model's price, the deposit and the
# monthly rate are left out on purpose.
_PRICE_LABELS = ("akcios ar", "teljes vetelar", "vetelar", "extrakkal novelt ar")


class Hasznaltauto(Source):
    name = "hasznaltauto"
    hosts = ("hasznaltauto.hu",)
    currency = "HUF"
    unit = "km"
    terms = (
        "Nothing is known of hasznaltauto.hu's terms; since October 2024 it often refuses plain clients, "
        "in which case `import` pages saved from your browser."
    )
    tested_on = (
        "Three rows of a result page saved in August 2026; the advert page is read as other tools "
        "describe it, with no saved sample; not tried live."
    )
    advert_fields = ("equipment", "condition", "colour")
    advert_path = _ADVERT_PATH

    def recognises(self, document: Document) -> bool:
        return any(
            mark in document.text for mark in ("talalati-sor", "hirdetesadatok", '"list_result_count"')
        )

    def parse(self, document: Document) -> Page | None:
        tree, base = document.tree, document.address or _HOME
        if tree.css_first("table.hirdetesadatok"):
            advert = _advert(document)
            return Page((replace(advert, id=self.advert_id(base) or described_id(advert)),), is_advert=True)
        rows = [(row, node) for node in tree.css("div.talalati-sor") if (row := _row(node, base))]
        claimed = re.search(r'"list_result_count":\s*"?(\d+)', document.text)
        if not rows and not claimed:
            return None
        last = urls.absolute(first_link(tree, "link[rel=last]"), base)
        return Page(
            tuple(row for row, _ in rows),
            next_url=urls.absolute(first_link(tree, "link[rel=next]"), base),
            total=count(claimed[1]) if claimed else None,
            last_page=urls.page_number(last) if last else None,
            promoted=tuple(row.id for row, node in rows if "kiemelt" in (node.attributes.get("class") or "")),
        )


def _names(title: str | None, url: str | None) -> dict[str, Any]:
    """Split a title into make, model and trim, using the link to tell where the model ends."""
    make, rest = split_make(title or "")
    model, trim = split_model(make or "", rest)
    if path := _NAMES_IN_PATH.search(urls.path_of(url or "")):
        make, model, words = make or path[1], path[2], rest.split()
        length = next((n for n in range(1, 5) if name_key("".join(words[:n])) == name_key(model)), 0)
        model, trim = " ".join(words[:length]) or model, " ".join(words[length:])
    # The seller's own praise follows the gearbox mark.
    trim = trim.partition("(Automata)")[0].strip()
    return {"make": make, "model": model if make else None, "trim": trim if make and trim else None}


def _row_price(row: LexborNode) -> Price:
    """Return a row's price, trying the highlighted field first since that holds a reduced price.

    A field may hold words such as "for rent" instead, and the next one is then tried.
    """
    for kind in ("primary-highlighted", "primary", "secondary-basic"):
        if written := own_text(row.css_first(f".pricefield-{kind}")):
            price = read_price(written, "HUF")
            if price != Price():
                return price
    return Price()


def _row(row: LexborNode, base: str) -> Listing | None:
    url, title = urls.absolute(first_link(row, "h3 a"), base), first_text(row, "h3 a")
    in_link, marked = _ADVERT_PATH.search(urls.path_of(url or "")), row.css_first("[data-hirkod]")
    listing_id = in_link[1] if in_link else values.text(marked and marked.attributes.get("data-hirkod"))
    if not listing_id:
        return None
    # Read by unit, not by position: electric cars have no engine size. "12 km-re" is 12 km from the user.
    facts = [fact.rstrip(", ") for fact in all_texts(row, ".talalatisor-info.adatok span.info")]
    measures = engine_measures("; ".join(fact for fact in facts if not fact.endswith(("km", "km-re"))))
    dated = next((fact for fact in facts if re.fullmatch(r"\d{4}(/\d\d?)?", fact)), None)
    price = _row_price(row)
    return Listing(
        id=listing_id,
        url=url,
        title=title,
        price=price.amount,
        currency=price.currency,
        **_names(title, url),
        year=year(dated),
        month=month(dated),
        mileage=next((number(fact) for fact in facts if fact.endswith("km")), None),
        unit="km",
        fuel=next((fact for fact in facts if not fact[:1].isdigit() and read_word("fuel", fact)), None),
        gearbox="Automata" if "(Automata)" in (title or "") else None,
        engine_cc=measures.get("cc"),
        power_hp=horsepower(measures),
        # A dealer's name follows the colon.
        seller=read_word("seller", (first_text(row, ".trader-name") or "").partition(":")[0]),
        flags=(*price.flags, *values.flags(first_text(row, ".talalati-sor__leiras"))),
    )


def _advert(document: Document) -> Listing:
    tree = document.tree
    rows = (values.cell_texts(row) for row in tree.css("table.hirdetesadatok tr"))
    facts = {plain_words(cells[0]): cells[1] for cells in rows if len(cells) >= 2}
    prices = (read_price(facts.get(label), "HUF") for label in _PRICE_LABELS)
    no_price = Price(flags=(Flag.INSTALMENT,) if "havi reszlet" in facts else ())
    price = next((price for price in prices if price.amount), no_price)
    title, description = first_text(tree, "h1"), tree.css_first(".leiras")
    return Listing(
        id="",
        url=document.address or None,
        title=title,
        price=price.amount,
        currency=price.currency,
        **_names(title, document.address),
        year=year(facts.get("evjarat")),
        month=month(facts.get("evjarat")),
        mileage=number(facts.get("km ora allas") or facts.get("kilometerora allasa")),
        unit="km",
        fuel=facts.get("uzemanyag"),
        gearbox=facts.get("sebessegvalto") or facts.get("sebessegvalto fajtaja"),
        body=facts.get("kivitel"),
        drive=facts.get("hajtas"),
        engine_cc=number(facts.get("hengerurtartalom")),
        power_hp=horsepower(engine_measures(facts.get("teljesitmeny", ""))),
        colour=facts.get("szin"),
        condition=facts.get("allapot"),
        equipment=all_texts(tree, ".felszereltseg li"),
        flags=(
            *price.flags,
            *values.flags(description and description.text(separator="\n"), facts.get("okmanyok jellege")),
        ),
        extras=known(
            doors=count(facts.get("ajtok szama")),
            seats=count(facts.get("szallithato szem szama")),
            air_conditioning=facts.get("klima fajtaja"),
        ),
    )
