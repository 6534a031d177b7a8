"""The facts that a user gave and that could not be used, and the sentences that say so."""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from forecourt.display.phrases import count
from forecourt.listings.record import EXTRA
from forecourt.pricing.model import DETAILS


class Why(StrEnum):
    DROPPED = "Not used, as impossible or unreadable"
    UNLEARNT = "Not used, as this market shows no effect of such a value"
    UNMATCHED = "Not used, as no stored advert of such a car has it"


class Unused(NamedTuple):
    why: Why
    name: str


def unused_sentences(of_each_car: Sequence[Iterable[Unused]]) -> list[str]:
    """Return a sentence for each reason. With several cars, it says how many each fact was given for."""
    counts = Counter(fact for facts in of_each_car for fact in facts)
    sentences = []
    for why in Why:
        names = [fact.name for fact in counts if fact.why == why]
        if why == Why.UNLEARNT:
            names.sort(key=lambda name: DETAILS.index(name) if name in DETAILS else len(DETAILS))
        if len(of_each_car) > 1:
            names = [f"{name} ({count(counts[Unused(why, name)], 'car')})" for name in names]
        if names:
            sentences.append(f"{why}: {listed(names)}.")
    return sentences


def listed(names: Iterable[str]) -> str | None:
    return ", ".join(name.removeprefix(EXTRA) for name in names) or None
