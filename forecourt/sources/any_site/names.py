"""An advert's headline, and its make, model and trim."""

import re
from urllib.parse import unquote

from forecourt.listings.families import split_model
from forecourt.listings.names import name_key
from forecourt.listings.stated_names import StatedName, complete_name
from forecourt.listings.titles import LONGEST_TITLE, FoundMake, make_in, read_title, starts_with_make
from forecourt.listings.vocabulary import read_make
from forecourt.sources import urls
from forecourt.sources.any_site.cells import Cell
from forecourt.sources.any_site.claims import has_words
from forecourt.sources.any_site.figures import Kind, figures_in, whole_year
from forecourt.sources.any_site.words import field_named, meanings

# How many lines may follow a headline's first.
_MORE_LINES = 2
_ENGINE_FIRST = re.compile(r"\d[.,]\d ?[^\W\d]+ \S")
# "Ford (120)" is a filter, "Ford offers:" a label, and "Kia of Leeds" a dealer.
NO_HEADLINE = re.compile(r"^\D*\((?!(?:19|20)\d\d\))\d[\d,.]*\)$|:$|^\S+ [oO]f ")
_DIVIDER = re.compile(r" [|•·] ")
_SHORT_YEAR = re.compile(r"\d\d (?=[^\W\d])")


def find_headline(cells: list[Cell]) -> tuple[str, str] | None:
    """Return the headline's text and place, or None.

    A line that names a make is preferred. Among those, a heading wins, since a dealer's name may hold a make
    too.
    """
    possible = [at for at, cell in enumerate(cells) if _may_be_headline(cell)]

    def merit(at: int) -> tuple[bool, ...]:
        cell = cells[at]
        return (
            make_in(cell.text) is not None,
            _is_set_as_headline(cell),
            cell.is_shown,
            starts_with_make(cell.text),
        )

    at = max(possible, key=merit, default=None)
    if at is None or not any(merit(at)[:2]):
        return None
    first, parts = cells[at], [cells[at].text]
    for cell in cells[at + 1 : at + 1 + _MORE_LINES] if first.is_shown else ():
        named = make_in(" ".join(parts))
        goes_on = (named and _continues_name(named, cell)) or (
            first.heading and cell.heading == first.heading
        )
        has_figure = any(figure.kind in (Kind.MONEY, Kind.DISTANCE) for figure in figures_in(cell.text))
        if not (goes_on and cell.is_shown) or has_figure or cell.text in parts:
            break
        parts.append(cell.text)
    return " ".join(parts)[:LONGEST_TITLE], first.place


def _continues_name(named: FoundMake, following: Cell) -> bool:
    """Whether the next line is the headline's model or, by its engine or its class, its trim."""
    is_trim = _ENGINE_FIRST.match(following.text) or "trim" in meanings("part", following.names)
    return not named.after or bool(is_trim and not split_model(named.make, named.after)[1])


def _may_be_headline(cell: Cell) -> bool:
    is_other_field = field_named(cell.label) in ("body", "colour", "location", "seller") and not cell.heading
    is_only_make = not cell.is_shown and read_make(cell.text)
    is_sellers = "seller" in meanings("part", cell.names)
    is_brief = len(cell.text) <= LONGEST_TITLE or make_in(cell.text)
    is_other = is_other_field or is_only_make or is_sellers or NO_HEADLINE.search(cell.text)
    return bool(is_brief) and has_words(cell.text) and not is_other


def _is_set_as_headline(cell: Cell) -> bool:
    return bool(cell.heading) or field_named(cell.label) == "title" or cell.label == "name"


def name_on_page(
    make: str | None, model: str | None, trim: str | None, headline: str, url: str
) -> StatedName:
    """Return the make, model and trim. What labels and keys omit comes from the headline or address."""
    if (
        make
        and not read_make(make)
        and starts_with_make(headline)
        and name_key(make) not in name_key(headline)
    ):
        # A key such as `brand` may hold the name of the site itself.
        make = None
    address = "" if make_in(headline) else _name_in_address(url)
    title = address or _up_to_divider(_if_it_names_a_car(headline))
    if model and _is_order_code(model, f"{headline} {address}") and read_title(title).name:
        model = None
    # A label may head more than its word says: "Model: Ford Focus 1.6 Zetec".
    name = complete_name(make, model, None, title, model_holds_trim=starts_with_make(model or ""))
    return name._replace(trim=trim if address else _joined(name.trim or "", trim))


def _if_it_names_a_car(headline: str) -> str:
    """Return the headline if it has a make or starts with a year, as '04 Mustang GT' does, or else ""."""
    if make_in(headline) or read_title(headline).is_led_by_year:
        return headline
    short_year = _SHORT_YEAR.match(headline)
    return f"{whole_year(short_year[0])} {headline[short_year.end() :]}" if short_year else ""


def _up_to_divider(headline: str) -> str:
    """'VW Golf | GTI | Leeds Motors' gives 'VW Golf GTI': a bar ends the name once that has a trim."""
    kept = ""
    for part in _DIVIDER.split(headline):
        if kept and complete_name(None, None, title=kept).trim:
            break
        kept = f"{kept} {part}".strip()
    return kept


def _name_in_address(url: str) -> str:
    """'/used/ford/focus/17' and '/ford-focus-17' give the make and the model. What follows is no trim."""
    folders = [re.sub(r"[-_+]+|\d{5,}", " ", folder) for folder in unquote(urls.path_of(url)).split("/")]
    for folder, following in zip(folders, [*folders[1:], ""], strict=True):
        if found := make_in(folder):
            return f"{found.make} {found.after or following}"
    return ""


def _joined(after_model: str, trim: str | None) -> str | None:
    """Combine a stated trim with the words that follow the model in the headline.

    Up to two such words are kept, since they may belong to the model, as Sport does to Bronco Sport.
    """
    if not trim or name_key(trim) in name_key(after_model):
        return after_model or trim
    return (
        f"{after_model} {trim}".strip()
        if len(after_model.split()) <= 2 and name_key(after_model) not in name_key(trim)
        else trim
    )


def _is_order_code(model: str, headline: str) -> bool:
    """Whether a stated model is a maker's code such as U9M, which dealers' systems keep in that field."""
    return " " not in model and any(map(str.isdigit, model)) and name_key(model) not in name_key(headline)
