"""What history's checks saw in a snapshot, and what they did about it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from enum import StrEnum


class Finding(StrEnum):
    NAMESAKES = "namesakes"
    RENUMBERED = "renumbered"
    LEASES = "leases"
    ENDED = "ended"
    CARRIED = "carried"
    COPIES = "copies"
    SILENT = "silent"
    PATIENCE = "patience"


# `in_words` puts the count after each sentence. A stored key may name a feed after the finding, as in "silent
# files dealer", and that name fills the braces.
_SENTENCES = {
    Finding.NAMESAKES: "Cars under an id that names another car too, kept as listings of their own",
    Finding.RENUMBERED: "Known cars under new ids, carried across with their history",
    Finding.LEASES: "Rows that give a rate or deposit for a car on sale, not taken for its price",
    Finding.ENDED: "Adverts marked as sold or taken down, now gone",
    Finding.CARRIED: "Rows carried forward from an earlier day, not taken for sightings",
    Finding.COPIES: "Adverts for a car that is also on offer elsewhere, counted with it as one car",
    Finding.SILENT: "Listings that {} had not shown for too long, and that left the stock as missing",
    Finding.PATIENCE: "The source misses cars that are still on offer. Absences needed to be gone, at most",
}


def in_words(by_snapshot: Iterable[Mapping[str, int]]) -> list[str]:
    """A sentence for each kind of finding in these snapshots, which come oldest first."""
    totals: Counter[str] = Counter()
    for findings in by_snapshot:
        # This figure is a level and not a count, so the newest replaces the earlier ones.
        if Finding.PATIENCE in findings:
            totals[Finding.PATIENCE] = 0
        totals.update(findings)
    named = sorted(
        (found.partition(" ") for found in +totals),
        key=lambda parts: (list(Finding).index(Finding(parts[0])), parts),
    )
    return [
        f"{_SENTENCES[Finding(parts[0])].format(_source(parts[2]))}: {totals[''.join(parts)]:,}."
        for parts in named
    ]


def _source(feed: str) -> str:
    kind, _, name = feed.partition(" ")
    return f"site '{name}'" if kind == "files" else name
