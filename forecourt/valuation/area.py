"""Which of a market's locations a buyer means: those of a name, or those near a town."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from forecourt.display.phrases import count
from forecourt.listings.names import name_key
from forecourt.listings.record import Unit
from forecourt.listings.towns import Town
from forecourt.listings.units import distance_factor

# In the market's unit.
USUAL_REACH = 50


@dataclass(frozen=True)
class Area:
    # As the adverts spell them.
    locations: Collection[str]
    # From the town that the buyer is near, in the market's unit.
    distances: Mapping[str, float] = field(default_factory=dict)
    # The adverts on offer that are left out because their location is no known town.
    unplaced: int = 0

    @property
    def notes(self) -> list[str]:
        notes = ["Distances are as the crow flies, between the towns of GeoNames."] if self.distances else []
        if self.unplaced:
            notes.append(f"{count(self.unplaced, 'advert')} in this market could not be placed in any town.")
        return notes


def locations_named(name: str, locations: Collection[str]) -> list[str]:
    """A location's whole name means it alone. Any other name is sought as a part of theirs."""
    wanted, keys = name_key(name), {location: name_key(location) for location in locations}
    whole = [location for location, key in keys.items() if key == wanted]
    return whole or [location for location, key in keys.items() if wanted in key]


def distances_within(
    reach: float, of: Town, towns: Mapping[str, Town | None], unit: Unit
) -> dict[str, float]:
    factor = distance_factor("km", unit)
    distances = {location: round(of.km_to(town) * factor) for location, town in towns.items() if town}
    return {location: distance for location, distance in distances.items() if distance <= reach}
