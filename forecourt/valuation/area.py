"""Which of a market's locations a buyer means: those of a name, or those near a town."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from forecourt.display.phrases import count
from forecourt.listings.names import name_key
from forecourt.listings.record import Unit
from forecourt.listings.towns import Town, country_names
from forecourt.listings.units import distance_factor

# The default for `--within`, in the market's unit.
USUAL_REACH = 50


@dataclass(frozen=True)
class Area:
    # The locations in the area, as the adverts spell them.
    locations: Collection[str]
    # Each location's distance from the buyer's town, in the market's unit.
    distances: Mapping[str, float] = field(default_factory=dict)
    # How many adverts on offer are left out because their location is no known town.
    unplaced: int = 0
    # The codes of the countries in which the towns were sought.
    countries: Collection[str] = ()

    @property
    def notes(self) -> list[str]:
        if not self.countries:
            return []
        notes = [
            f"Distances are as the crow flies, between towns in {country_names(self.countries)} (GeoNames)."
        ]
        if self.unplaced:
            notes.append(f"{count(self.unplaced, 'advert')} in this market could not be placed in any town.")
        return notes


def locations_named(name: str, locations: Collection[str]) -> list[str]:
    """Return the locations that a name means, without regard to case or accents.

    'Ii' means 'Ii' and 'Ii, Kuivaniemi'. Only if there is no such place does it match a part of a name, such
    as 'Riihimäki'.
    """
    wanted = name_key(name)
    whole = [each for each in locations if wanted in map(name_key, (each, *each.split(",")))]
    return whole or [each for each in locations if wanted in name_key(each)]


def distances_within(
    reach: float, of: Town, towns: Mapping[str, Town | None], unit: Unit
) -> dict[str, float]:
    factor = distance_factor("km", unit)
    distances = {location: round(of.km_to(town) * factor) for location, town in towns.items() if town}
    return {location: distance for location, distance in distances.items() if distance <= reach}
