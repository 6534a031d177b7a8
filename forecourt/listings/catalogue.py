"""The makes and families that one market has, and what they tell of a name that the rules cannot place."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher, get_close_matches
from itertools import takewhile

import pandas as pd

from forecourt.listings.families import Name, makes_with_patterns, read_name, tidy_version
from forecourt.listings.names import name_key, plain_words

# A name must be at least this similar to be suggested. Against 'Fiesta', 'Fiseta' scores 0.83 and 'Focus'
# 0.36.
MIN_LIKENESS = 0.6
# Suggestions are ranked mainly by the model. The make's smaller weight breaks ties and allows for a misspelt
# make.
MAKE_WEIGHT = 0.35
MOST_CHOICES = 3
# 'A3Sportback', 'A32.0' and 'Golf7' run on from their family. '500X' and 'i30' are families of their own.
_RUNS_ON = re.compile(r"(?i)(.*?\d)(?=[a-z]{4}|\d[.,]\d)|([a-z]{4,})(?=\d)")


def count_names(cars: pd.DataFrame) -> Counter[tuple[str, ...]]:
    """Count the cars by make, family and model. A row is one car, unless it has a `cars` column."""
    names = cars[["make", "family", "model"]].fillna("").assign(cars=cars.get("cars", 1))
    return Counter(names.groupby(["make", "family", "model"])["cars"].sum().to_dict())


def spellings(counts: Counter[tuple[str, ...]]) -> dict[str, list[str]]:
    """List each make's families, commonest first, from the result of `count_names`.

    If all of a family's adverts have the same further words, the name keeps them. It is 'Kona Electric' in a
    market that has no other Kona.
    """
    totals: dict[tuple[str, str], int] = defaultdict(int)
    spelt: dict[tuple[str, str], list[tuple[str, str, str]]] = defaultdict(list)
    for (make, family, model), number in sorted(counts.items(), key=lambda item: (-item[1], item[0])):
        if family:
            totals[key := (name_key(make), name_key(family))] += number
            spelt[key].append((make, family, model))
    names: dict[str, list[str]] = {}
    makes: dict[str, str] = {}
    for key in sorted(totals, key=lambda key: -totals[key]):
        make, family, model = spelt[key][0]
        words = zip(*(model.lower().split() for *_, model in spelt[key]), strict=False)
        shared = len(list(takewhile(lambda alike: len(set(alike)) == 1, words)))
        longer = " ".join(model.split()[:shared])
        goes_on = totals[key] > 2 and longer.lower().startswith(f"{family.lower()} ")
        is_same = goes_on and name_key(read_name(make, longer).family) == key[1]
        names.setdefault(makes.setdefault(key[0], make), []).append(longer if is_same else family)
    return names


class Catalogue:
    def __init__(self, names: Mapping[str, Sequence[str]]) -> None:
        """`names` lists each make's families, as `spellings` gives them."""
        self._makes = {name_key(make): make for make in names}
        # Maps a make's key and a family's key to the family and its whole name in this market, such as
        # ('Kona', 'Kona Electric'). The commonest families come first.
        self._families: dict[str, dict[str, tuple[str, str]]] = defaultdict(dict)
        self._makes_of: dict[str, list[str]] = defaultdict(list)
        for make, spelt in names.items():
            for whole in spelt:
                family = read_name(make, whole).family
                self._families[name_key(make)].setdefault(name_key(family), (family, whole))
                self._makes_of[name_key(family)].append(make)

    def read(self, make: str, model: str, trim: str = "", title: str = "") -> Name:
        """Split a name into make, family and version, and spell the family as this market does.

        A missing make is filled in if only one of the market's makes has the family.
        """
        name = self._placed(make, model, trim, title)
        spelt = self._families.get(name_key(name.make), {}).get(name_key(name.family))
        return name._replace(family=spelt[0]) if spelt else name

    def knows(self, name: Name) -> bool:
        return name_key(name.family) in self._families.get(name_key(name.make), ())

    def whole_name(self, make: str, family: str) -> str:
        return self._families.get(name_key(make), {}).get(name_key(family), (family, family))[1]

    def choices(self, make: str, model: str) -> list[str]:
        """'Make Family' names that may have been meant: none if the name is known or nothing is near."""
        if self.knows(name := self.read(make, model)):
            return []
        if not name.make and (meant := self._under_any_make(model, "", "")):
            return [f"{each.make} {self.whole_name(each.make, each.family)}".strip() for each in meant]
        if meant_name := self._with_make_respelt(make, model):
            return [f"{meant_name.make} {self.whole_name(meant_name.make, meant_name.family)}"]
        make_key, typed = name_key(name.make), name_key(name.family)
        words, scores = set(plain_words(model).split()), {}
        for known_make, families in self._families.items():
            make_likeness = _likeness(make_key, known_make) if make_key and known_make else MIN_LIKENESS
            for key, (family, whole) in families.items():
                likeness = max(_likeness(typed, key), _likeness(name_key(model), key))
                if words & set(plain_words(family).split()) - {"series", "class"}:
                    likeness = max(likeness, MIN_LIKENESS)
                # Under another make, only the very same name is worth offering.
                if likeness == 1 or min(likeness, make_likeness) >= MIN_LIKENESS:
                    choice = f"{self._makes[known_make]} {whole}".strip()
                    scores[choice] = likeness + MAKE_WEIGHT * make_likeness
        return sorted(scores, key=lambda choice: -scores[choice])[:MOST_CHOICES]

    def _with_make_respelt(self, make: str, model: str) -> Name | None:
        """Find the known name that was meant if only the make was mistyped, as in 'BWM 320d'."""
        typed, _, rest = (make, "", model) if make else model.partition(" ")
        close = get_close_matches(name_key(typed), self._makes, cutoff=MIN_LIKENESS)
        return next(filter(self.knows, (self.read(self._makes[key], rest) for key in close)), None)

    def _placed(self, make: str, model: str, trim: str, title: str) -> Name:
        name = read_name(make, model, trim, title)
        if not name.make:
            meant = self._under_any_make(model, trim, title)
            return meant[0] if len(meant) == 1 else name
        if list(self._makes) == [""] and not self.knows(name):
            # No advert of this market states a make.
            return name._replace(make="")
        return self._respelt(name, model)

    def _under_any_make(self, model: str, trim: str, title: str) -> list[Name]:
        keys = _possible_families(read_name("", model, trim, title), model)
        makes = dict.fromkeys(
            [*(make for key in keys for make in self._makes_of.get(key, [])), *makes_with_patterns()]
        )
        readings = (self._respelt(read_name(make, model, trim, title), model) for make in makes)
        known = [name for name in readings if self.knows(name)]
        return [name for name in known if name.make] or known

    def _respelt(self, name: Name, model: str) -> Name:
        """Match a name such as 'Trail Blazer', 'Golf7' or '1500 Avalanche' to a known family."""
        known = self._families.get(name_key(name.make), {})
        possible = _possible_families(name, model)
        if len(found := [key for key in possible if key in known]) > 1:
            found = [key for key in known if key in possible]
        if not found or found[0] == name_key(name.family):
            return name
        return Name(name.make, known[found[0]][0], tidy_version(possible[found[0]]))


def _possible_families(name: Name, model: str) -> dict[str, str]:
    """The key of each family that the name may start with, and the version that is then left."""
    following, _, rest = name.version.partition(" ")
    possible = {name_key(name.family): name.version}
    if not name.is_guess:
        return possible
    # One letter more would turn the Corsa of generation E into the electric one.
    if len(following) > 1:
        possible[name_key(name.family + following)] = rest
    if runs_on := _RUNS_ON.match(name.family):
        possible[name_key(runs_on[0])] = f"{name.family[runs_on.end() :]} {name.version}"
    if name.family.isdigit() and following.isalpha() and following in model:
        possible[name_key(following)] = f"{name.family} {rest}"
    return possible


def _likeness(typed: str, known: str) -> float:
    ratio = SequenceMatcher(None, typed, known).ratio()
    extends = bool(typed and known) and (typed.startswith(known) or known.startswith(typed))
    return max(ratio, MIN_LIKENESS) if extends else ratio
