"""An advert's own page on arabam.com: its table of facts and the state of 13 panels."""

import re
from typing import Any

from forecourt.listings.dates import read_date
from forecourt.listings.names import plain_words
from forecourt.listings.numbers import read_bounds
from forecourt.listings.record import Flag, Listing
from forecourt.listings.stated_names import complete_name
from forecourt.listings.units import size_fields
from forecourt.listings.vocabulary import read_answer, read_word
from forecourt.sources import values
from forecourt.sources.document import Document
from forecourt.sources.prices import own_text, read_price
from forecourt.sources.values import all_texts, at, count, first_text, items, known, number, text, year

_PANELS = {
    "sag arka camurluk": "panel_fender_rear_right",
    "sol arka camurluk": "panel_fender_rear_left",
    "sag on camurluk": "panel_fender_front_right",
    "sol on camurluk": "panel_fender_front_left",
    "sag arka kapi": "panel_door_rear_right",
    "sol arka kapi": "panel_door_rear_left",
    "sag on kapi": "panel_door_front_right",
    "sol on kapi": "panel_door_front_left",
    "arka kaput": "panel_trunk",
    "motor kaputu": "panel_hood",
    "tavan": "panel_roof",
    "on tampon": "panel_bumper_front",
    "arka tampon": "panel_bumper_rear",
}


def split_names(written: str | None) -> dict[str, Any]:
    return complete_name(None, None, title=written)._asdict()


def is_advert(document: Document, model: Any) -> bool:
    return bool(at(model, "DamageInfo") or document.tree.css_first(".property-item") or _panels(document))


def read_advert(document: Document, model: Any) -> Listing:
    tree = document.tree
    facts: dict[str, str] = {}
    pairs = [all_texts(row, ".property-key, .property-value") for row in tree.css(".property-item")]
    pairs += [all_texts(row, "span") for row in tree.css("#tab-car-information li")]
    for pair in pairs:
        if len(pair) == 2:
            facts.setdefault(plain_words(pair[0]), pair[1])
    heading = first_text(tree, ".product-name-container, h1")
    names = (
        {"make": facts["marka"], "model": facts.get("seri"), "trim": facts.get("model")}
        if "marka" in facts
        else split_names(heading)
    )
    price = read_price(own_text(tree.css_first(".desktop-information-price")), "TRY")
    posted = next((value for label, value in facts.items() if label.endswith("ilan tarihi")), None)
    description = tree.css_first("#tab-description")
    plate = facts.get("plaka uyrugu")
    is_foreign = plate and re.search("mavi|yabanci|misafir", plain_words(plate))
    panels = _panels(document)
    if not panels and re.match("tamami or", plain_words(facts.get("boya degisen", ""))):
        panels = dict.fromkeys(_PANELS.values(), "original")
    return Listing(
        id="",
        url=document.address or None,
        title=heading,
        price=price.amount,
        currency=price.currency,
        **names,
        year=year(facts.get("yil")),
        mileage=number(facts.get("kilometre")),
        unit="km",
        fuel=facts.get("yakit tipi"),
        gearbox=facts.get("vites tipi"),
        body=facts.get("kasa tipi", "").partition(",")[0] or None,
        drive=facts.get("cekis"),
        **size_fields("engine_cc", read_bounds(facts.get("motor hacmi", ""))),
        **size_fields("power_hp", read_bounds(facts.get("motor gucu", ""))),
        colour=facts.get("renk"),
        condition=facts.get("arac durumu"),
        seller=facts.get("kimden"),
        # Only the province, which comes last: the quarter before it is close to an address.
        location=text(re.split("[,/]", first_text(tree, ".product-location") or "")[-1]),
        posted=read_date(posted) if posted else None,
        heavy_damage=read_answer(facts.get("agir hasar kaydi") or facts.get("agir hasarli") or ""),
        panels=panels,
        flags=(
            *price.flags,
            *values.flags(description and description.text(separator="\n")),
            *([Flag.FOREIGN_PLATE] if is_foreign else []),
        ),
        extras=known(
            plate_regime=plate
            and ("foreign" if is_foreign else "domestic" if "turkiye" in plain_words(plate) else None),
            insurance_claims=count(
                at(model, "DamageInfo", "DamagePrice") or first_text(tree, ".tramer-info .property-value")
            ),
            use=facts.get("arac turu"),
            warranty=facts.get("garanti durumu"),
        ),
    )


def _panels(document: Document) -> dict[str, str]:
    """Return each panel's state. One that is "not stated" is left out, and is not taken to be original."""
    stated = [
        (text(at(part, "Name")), text(at(part, "ValueDescription") or at(part, "ValueText")))
        for part in items(document.json_after(r"window\.damage\s*="))
    ]
    for group in [] if stated else document.tree.css(".car-damage-info-item"):
        stated += [(name, first_text(group, "p")) for name in all_texts(group, "li")]
    states = {_PANELS.get(plain_words(name or "")): read_word("panel", state or "") for name, state in stated}
    return {panel: state for panel, state in states.items() if panel and state}
