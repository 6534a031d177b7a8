"""The names in a filter against the market's: what they mean there, or what may have been meant."""

from difflib import get_close_matches

import sqlalchemy as sa

from db.filtering import any_matches, count_values, read_catalogue
from db.places import with_area
from forecourt.listings.names import name_key
from forecourt.markets import MarketRow
from forecourt.valuation.filters import WORDS, CarFilter

# A list of more values than this is no help in a sentence.
_LISTED = 8


def as_in_market(connection: sa.Connection, market: MarketRow, wanted: CarFilter) -> CarFilter:
    """Resolve a filter's places and model by the locations and names that the market has."""
    wanted = with_area(connection, market, wanted)
    if not wanted.model:
        return wanted
    # A large market's catalogue takes a while to read, and most names are plain.
    is_plain = len(wanted.names) == 1 and (wanted.make or not wanted.names[0].version)
    if is_plain and any_matches(connection, market, CarFilter(wanted.make, wanted.model)):
        return wanted
    return wanted.as_known(read_catalogue(connection, market))


def filter_notes(
    connection: sa.Connection, market: MarketRow, wanted: CarFilter, has_matches: bool
) -> list[str]:
    """How the filter was read; or, if nothing matches, which of its names may be at fault."""
    return ([] if has_matches else misspelt_names(connection, market, wanted)) or wanted.notes


def misspelt_names(connection: sa.Connection, market: MarketRow, wanted: CarFilter) -> list[str]:
    """Return a sentence on each name in the filter that no listing has, with what may have been meant."""

    def is_unknown(*names: str) -> bool:
        part = {name: value for name, value in wanted.stated().items() if name in names}
        return names[-1] in part and not any_matches(
            connection, market, with_area(connection, market, CarFilter(**part))
        )

    sentences = []
    unknown = [name for name in ("make", *WORDS, "location") if is_unknown(name)]
    if "make" not in unknown and is_unknown("make", "model"):
        catalogue, asked = read_catalogue(connection, market), (wanted.make or "", wanted.model or "")
        # If the market knows the family and lacks only this version, the family is suggested.
        read = catalogue.read(*asked)
        family = [f"{read.make} {read.family}".strip()] if catalogue.knows(read) else []
        meant = catalogue.choices(*asked) or family
        sentences.append(_sentence("model", " ".join(filter(None, [wanted.make, wanted.model])), meant, []))
    for name in unknown:
        [values] = count_values(connection, market, [[name]])
        known, typed = {name_key(value): value for value in values[name]}, getattr(wanted, name)
        meant = [known[key] for key in get_close_matches(name_key(typed), known, n=1)]
        sentences.append(_sentence(name, typed, meant, list(known.values())))
    return sentences


def _sentence(field: str, typed: str, meant: list[str], known: list[str]) -> str:
    missing = f"No listing here has the {field} {typed!r}"
    if meant:
        return f"{missing}: did you mean {' or '.join(meant)}?"
    return f"{missing}: the commonest are {', '.join(known[:_LISTED])}." if known else f"{missing}."
