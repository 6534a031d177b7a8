"""A user's car, completed by its own advert if it has one, so that it is valued as that listing is."""

import datetime as dt
import math
from dataclasses import dataclass
from typing import Any

from forecourt.history.advert import Advert
from forecourt.history.matching import Likeness, Match, Matches
from forecourt.history.record import HISTORY_COLUMNS
from forecourt.history.same_car import in_price_range
from forecourt.listings.car import NAMING, Car, CarReader
from forecourt.listings.families import read_name
from forecourt.listings.versions import version_words
from forecourt.sources.files.given import GivenCar

# A larger figure is a slip, and might count back past the first possible date.
_LONGEST_IN_STOCK = 9_999
# These facts belong to the advert and not to the car, so `from_advert` does not list them.
_OF_THE_ADVERT = ("id", "currency", "url", "posted")


@dataclass(frozen=True, slots=True)
class Identified:
    """A user's car, with the stored adverts that it is or may be."""

    given: GivenCar
    # `as_read` is the car as given, with its name resolved. `car` also has the facts from its own advert.
    as_read: Car
    car: Car
    advert: Advert | None
    # The adverts that it may be, the likeliest first.
    matches: list[Match]
    # The facts that the user left out and its own advert gave.
    from_advert: tuple[str, ...] = ()

    def stored_cars(self, at_least: Likeness) -> set[str]:
        """Return the keys of the stored cars that match this one at least that surely."""
        return {match.car_key for match in self.matches if match.likeness >= at_least}

    def as_listing(self, today: dt.date) -> dict[str, Any]:
        """Return the car in the shape of a stored listing.

        A car without an advert counts as newly advertised, or as advertised for its days in stock.
        """
        columns = self.car.facts
        if self.advert:
            columns |= {name: self.advert[name] for name in HISTORY_COLUMNS}
            if not _has_much_the_same_figures(self.car, self.advert):
                columns["excluded"] = None
        elif "posted" not in columns and "days_in_stock" in columns:
            days = math.ceil(min(columns["days_in_stock"], _LONGEST_IN_STOCK))
            columns["posted"] = today - dt.timedelta(days=days)
        # The car is valued by a model that never saw its likeliest advert, even if that is only a possible
        # one.
        columns["car"] = self.matches[0].car_key if self.matches else None
        return columns


def identify(given: GivenCar, as_read: Car, matches: Matches, reader: CarReader) -> Identified:
    """Fill in the facts that the user left out from the car's own advert, if it has one."""
    if (advert := matches.own) is None:
        return Identified(given, as_read, as_read, None, matches.possible)
    advertised, stated = advert.described(), dict(as_read.stated)
    if _model_says_no_more(as_read, advertised):
        del stated["model"]
        # The advert's model replaces it here, so that `from_advert` does not report it as a new fact.
        stated |= {"model": advertised["model"]} if advertised["model"] else {}
    for name in ("id", "posted"):
        stated.pop(name, None)
    lent = {name: value for name, value in advertised.stated.items() if name not in stated}
    # What an advert states outranks what a name implies, so the name is read with all that is now stated.
    car = reader.read(stated | lent)
    if all(car[name] == advertised[name] for name in NAMING):
        # The market's names may have changed since the advert's was read, and its stored answer stands.
        car = Car(car.stated, {**car.inferred, **{name: advertised[name] for name in ("family", "version")}})
    from_advert = tuple(name for name in lent if name not in _OF_THE_ADVERT)
    return Identified(given, as_read, car, advert, matches.possible, from_advert)


def _model_says_no_more(given: Car, advertised: Car) -> bool:
    """Whether the given model adds nothing to the advert's name, as '3 Series' adds nothing to '320'."""
    if not (given["model"] and advertised["family"]) or given.model_key != advertised.model_key:
        return False
    version = read_name(given["make"] or "", given["model"]).version
    advert_words = version_words(f"{advertised['version'] or ''} {advertised['title'] or ''}")
    return set(version_words(version)) <= set(advert_words)


def _has_much_the_same_figures(car: Car, advert: Advert) -> bool:
    """Whether the user gave the advert's year and mileage, and about its price.

    An advert is excluded for its figures, so the exclusion does not apply once the user has corrected them.
    """
    if car["price"] and not (advert["price"] and in_price_range(car["price"] / advert["price"])):
        return False
    return all(car[name] == advert[name] for name in ("year", "mileage"))
