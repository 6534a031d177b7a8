"""The import options that a market remembers for later files of the same feed.

A feed is a series of files from one site with nearly the same columns, such as a scraper's daily exports.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from forecourt.listings.names import name_key
from forecourt.listings.record import Unit

# A feed may gain or lose a column. Files with less than this share of their columns in common are two feeds.
_SHARED_COLUMNS = 0.75


@dataclass(frozen=True)
class Conventions:
    """How one feed writes its files."""

    site: str
    # Empty for a site's pages.
    header: Sequence[str]
    scales: Mapping[str, float]
    unit: Unit | None
    encoding: str | None

    def apply_to(self, site: str, header: Sequence[str]) -> bool:
        ours, theirs = set(map(name_key, self.header)), set(map(name_key, header))
        return site == self.site and len(ours & theirs) >= _SHARED_COLUMNS * len(ours | theirs)


@dataclass(frozen=True)
class Corrections:
    # A column's name, and its field or "ignore".
    mapping: Mapping[str, str] = field(default_factory=dict)
    conventions: Sequence[Conventions] = ()

    def __or__(self, other: "Corrections") -> "Corrections":
        conventions = [*self.conventions, *(new for new in other.conventions if new not in self.conventions)]
        return Corrections({**self.mapping, **other.mapping}, conventions)
