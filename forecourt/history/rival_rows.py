"""Where a day has several rows for one listing, which of them counts."""

from collections.abc import Iterable, Iterator, Sequence
from math import inf, isnan
from typing import NamedTuple

from forecourt.history.differences import Sighting
from forecourt.history.entry import Entry
from forecourt.history.lookup import Lookup
from forecourt.listings.names import name_key
from forecourt.listings.plausibility import LARGEST_JUMP
from forecourt.listings.record import Flag


class ChosenRow(NamedTuple):
    """A listing as it stood before today, and the row that counts for it."""

    entry: Entry
    sighting: Sighting

    @property
    def is_lease(self) -> bool:
        """Whether the row gives only a monthly rate, such as 249 for a car still on offer at 18,000."""
        is_far_less = self.sighting.price * LARGEST_JUMP < self.entry.known_price
        return is_far_less and self.sighting.has_flag(Flag.INSTALMENT)

    @property
    def price(self) -> float:
        return self.entry.price if self.is_lease else self.sighting.price

    @property
    def has_new_description(self) -> bool:
        return self.entry.digest != self.sighting.digest and not self.is_lease


def by_listing(sightings: Iterable[Sighting]) -> Iterator[tuple[Entry, list[Sighting]]]:
    rows = Lookup((sighting.listing.number, sighting) for sighting in sightings if sighting.listing)
    return ((rivals[0].listing, rivals) for rivals in rows.groups.values() if rivals[0].listing)


def most_trusted(rivals: Sequence[Sighting]) -> Sighting:
    """Choose the row that counts, by a rule that does not depend on the order of loading.

    The first of these tests that tells the rows apart decides. A price beats a lease rate or a deposit. A
    complete snapshot beats a partial one, and both beat a sample. A title that names the model beats one that
    does not, since a broken search files cars under the wrong model. Then the lower price wins, and then the
    fuller description.
    """
    if len(rivals) == 1:
        return rivals[0]
    highest = max((rival.price for rival in rivals if not isnan(rival.price)), default=0)

    def demerits(rival: Sighting) -> tuple:
        return (
            rival.has_flag(Flag.INSTALMENT) or rival.price * LARGEST_JUMP < highest,
            rival.snapshot.quality,
            not _title_names_model(rival),
            inf if isnan(rival.price) else rival.price,
            -len(rival.facts),
            rival.digest,
            rival.snapshot.rank,
        )

    return min(rivals, key=demerits)


def _title_names_model(sighting: Sighting) -> bool:
    title, model = (name_key(sighting.facts.get(name, "")) for name in ("title", "model"))
    # A single character, such as "5", stands in nearly every title by chance.
    return len(model) > 1 and model in title
