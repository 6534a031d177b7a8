"""How many results a page of an unknown site says that its search has, in the site's own language."""

import re

from forecourt.sources.document import Document
from forecourt.sources.values import count

_COUNT = r"(?<![\d,.'])(\d{1,3}(?:[,.' ]\d{3}){1,2}|\d{1,6})(?!\d)"
_RESULTS = (
    r"results?|matches|treffer|ergebnisse?|résultats?|resultados?|risultat[io]|resultaten|wynik(?:i|ów)?"
    r"|találat|sonuç|tulosta|hakutulosta|träffar|resultater|treff|výsledk[yů]"
    r"|rezultate?a?|rezultāti|результат(?:а|ов)?"
)
# Beside a number these may be a boast or a filter's count, so they need a heading or a word for "found".
_ADVERTS = (
    r"(?:used )?(?:cars?|vehicles?)|listings?|adverts?|ads|offers|angebote|fahrzeuge|gebrauchtwagen|anzeigen"
    r"|inserate|autos?|annonces?|véhicules|voitures|occasions|anuncios|coches|vehículos|ofertas|annunci"
    r"|veicoli|advertenties|ogłosze(?:nia|ń)|ofert|hirdetés|ilan|araç|ilmoitusta|ajoneuvoa|autoa|annonser"
    r"|annoncer|bilar|biler|inzerát[yů]|anúncios|carros|anunțuri|oglasa|sludinājumi|объявлени[еяй]"
    r"|автомобил(?:я|ей)|оголошен(?:ня|ь)"
)
_FOUND = (
    r"found|gefunden|trouvée?s?|encontrad[oa]s?|trovat[ie]|gevonden|znaleziono|bulundu|löytyi"
    r"|hittades|fundet|nalezeno|găsite|pronađeno|atrasti|найдено?|знайдено"
)
_OF = r"of|von|sur|de|di|van|z|av|af|из"
_NOT_A_RATE = r"\b(?! ?(?:per|pro|par|por|na|на|/))"
_ANYWHERE = re.compile(
    rf"(?<!show ){_COUNT} (?:{_RESULTS}|(?:{_ADVERTS}) (?:{_FOUND})){_NOT_A_RATE}"
    rf"|\b(?:{_FOUND}):? {_COUNT} (?:{_ADVERTS})\b"
    rf"|\b(?:showing|displaying|viewing|{_RESULTS}) \d+(?: ?(?:-|–|to) ?\d+)? (?:{_OF}) {_COUNT}"
    rf"|\bshowing all {_COUNT} (?:{_ADVERTS})\b|\b1 ?[-–] ?\d{{2,3}} / {_COUNT}"
    rf"|\b\d+ ?[-–] ?\d+ (?:{_OF}) {_COUNT} (?:{_ADVERTS})\b",
    re.I,
)
_IN_HEADING = re.compile(
    rf"(?<!over )(?<!than )(?<!über )(?<!plus de ){_COUNT} (?:{_ADVERTS}){_NOT_A_RATE}"
    rf"|^\W*{_COUNT} (?:[^\s\d|]+ ){{1,6}}(?:{_ADVERTS})\b",
    re.I,
)
_YEAR = re.compile(r"(?:19|20)\d\d")


def printed_total(document: Document) -> int | None:
    """Return the total in the page's text, as in "1,204 results" or "Showing 1-20 of 80".

    Failing that, a main heading such as "45 Angebote" counts. It is None if the page gives several different
    totals, or none.
    """
    seen = document.tree.clone()
    seen.strip_tags(["script", "style", "select", "template"])
    totals = _counts(_ANYWHERE, seen.text(separator=" "))
    if not totals:
        headings = " | ".join(node.text(separator=" ") for node in seen.css("h1"))
        totals = {total for total in _counts(_IN_HEADING, headings) if not _YEAR.fullmatch(total)}
    figures = set(map(count, totals))
    return (figures.pop() if len(figures) == 1 else None) or None


def _counts(pattern: re.Pattern[str], text: str) -> set[str]:
    return {next(filter(None, found.groups())) for found in pattern.finditer(" ".join(text.split()))}


def says_none(line: str) -> bool:
    """Whether the line gives a count of zero, as "0 results" does."""
    return _counts(_ANYWHERE, line) == {"0"} or bool(
        (found := _IN_HEADING.match(line)) and found[found.lastindex or 0] == "0"
    )
