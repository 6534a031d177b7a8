"""Decides where a day really looked, since only there does an absence count towards an exit.

A feed is one search, or one site's files. A scope is a part of a feed that is judged by itself: the search as
a whole, or each make and model in the files. A look is a day that covered the scope.
"""

import datetime as dt
import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from forecourt.history.flicker import Flicker
from forecourt.history.record import ABSENCES_TO_GONE, RECENT_LOOKS, usual_interval

# A drop that lasts this many daily looks is accepted as the scope's new size, and not a broken crawl. A
# weekly look counts as seven, so the second low week is accepted.
LOOKS_TO_ACCEPT = 7
# A file continues the history only if this share of listings recurs from the file before. Otherwise it is
# treated as a sample, and ends nothing.
RECURRING_SHARE = 0.5
# More cars leave between files that are further apart. So the share needed halves every TURNOVER_DAYS, down
# to a floor: 50% within five days, 38% after a week, and 15% after two weeks or more.
TURNOVER_DAYS, LEAST_RECURRING_SHARE = 5, 0.15
# Once earlier days have shown this share of a file's listings, only LEAST_RECURRING_SHARE must recur.
KNOWN_SHARE = 0.75
# One or two cars leave even the smallest scope on an ordinary day.
SMALLEST_COLLAPSE = 3
# A large market always has some rare model whose count halves by chance. Such a drop holds back that model's
# exits. The whole snapshot is marked partial only if the drops add up to this share of it.
NOTABLE_SHARE = 0.02
# With fewer rows than this, empty fields may be chance and not a broken parser.
ROWS_TO_JUDGE_FIELDS = 5
WATCHED_FIELDS = (
    *("price", "url", "title", "make", "model", "year", "mileage"),
    *("fuel", "gearbox", "engine_cc", "power_hp"),
)
WHOLE_SEARCH = ""
# A scope flickers (its source often misses cars that are still on offer) if an exit there needs more absences
# than this.
USUAL_ABSENCES = ABSENCES_TO_GONE


def collapsed(usual: int, count: int) -> bool:
    """Whether a count has fallen too far for ordinary exits to explain.

    The fall must be at least three listings. In a small scope it must also be a third of the usual count.
    That share shrinks with size: to 19% at 1,000 listings, and towards an eighth.
    """
    return usual - count >= max(SMALLEST_COLLAPSE, min(usual / 3, usual / 8 + 2 * math.sqrt(usual)))


def wait_days(patience: int, interval: int) -> int:
    """The days from a listing's first absence until it is gone. It is 0 unless the scope flickers."""
    days = (patience - 1) * interval
    return days if days >= USUAL_ABSENCES else 0


@dataclass(frozen=True)
class FeedDay:
    """What one feed showed on one day."""

    is_search: bool
    complete: bool
    # Listings in each scope.
    counts: Mapping[str, int]
    # The share of rows that state each field. Empty where there are too few rows to tell.
    field_shares: Mapping[str, float]
    # Each scope's listings that are said to have left today.
    ended: Mapping[str, int]
    # `before` counts the listings that each scope held when it was last shown. `again` counts how many of all
    # those are shown today.
    before: Mapping[str, int] = field(default_factory=dict)
    again: int = 0
    # The listings here that any earlier day showed.
    known: int = 0
    # True if the crawl could not reach the end of the results, and so checked absent listings at their own
    # addresses.
    by_address: bool = False


@dataclass
class Coverage:
    """What a day's snapshots prove about each scope."""

    # Scopes in which an absent listing counts as absent.
    covered: set[str] = field(default_factory=set)
    # Scopes in which an exit could have been seen.
    watched: set[str] = field(default_factory=set)
    # Scopes whose drop has lasted: their absent listings are censored.
    narrowed: set[str] = field(default_factory=set)
    # Scopes in which an unknown listing is a true arrival and not old stock, each with the day of the look
    # before.
    new_since: dict[str, dt.date] = field(default_factory=dict)
    # Why the feed's snapshots are held as partial.
    causes: list[str] = field(default_factory=list)

    def add(self, of_feed: "Coverage", whole_name: Callable[[str], str]) -> None:
        """Merge in one feed's coverage. `whole_name` puts the feed's name before each of its scopes."""
        self.covered.update(map(whole_name, of_feed.covered))
        self.watched.update(map(whole_name, of_feed.watched))
        self.narrowed.update(map(whole_name, of_feed.narrowed))
        self.new_since.update({whole_name(part): since for part, since in of_feed.new_since.items()})


@dataclass
class Scope:
    # The number of listings at the last look that was believed.
    usual: int = 0
    # How long the count has been collapsed, in daily looks.
    low_looks: int = 0
    # How many looks have covered it.
    looks: int = 0
    # ISO dates: the last look that was believed, and the last day on which it showed any listing.
    looked: str | None = None
    shown: str | None = None


@dataclass
class Feed:
    """What is usual for a feed. It is stored as JSON between days, so its fields must keep their names."""

    scopes: dict[str, Scope] = field(default_factory=dict)
    field_shares: dict[str, float] = field(default_factory=dict)
    low_field_looks: int = 0
    flicker: Flicker = field(default_factory=Flicker)
    # The ISO dates of its last RECENT_LOOKS.
    days: list[str] = field(default_factory=list)
    # Whether its rows' `posted` is the day on which the scraper saw them. None until that is proved or not.
    stamps_rows: bool | None = None
    newest_stamp: str | None = None
    # Whether it has been seen to repeat rows under their old stamps.
    carries_rows: bool = False
    # How the source has changed, and since which ISO date, while it is held for that.
    change: str | None = None
    changed_on: str | None = None

    @property
    def interval(self) -> int:
        return usual_interval([dt.date.fromisoformat(day) for day in self.days])

    def judge(self, day: dt.date, shown: FeedDay) -> Coverage:
        """Compare a day with what is usual, learn from it, and return what it covered."""
        gap = (day - dt.date.fromisoformat(self.days[-1])).days if self.days else 1
        self.days = [*self.days, day.isoformat()][-RECENT_LOOKS:]
        for name, count in shown.counts.items():
            scope = self.scopes.setdefault(name, Scope())
            scope.shown = day.isoformat() if count else scope.shown
        for name, count in shown.ended.items():
            self.scopes[name].usual = max(self.scopes[name].usual - count, 0)
        if not shown.is_search and not _recurs(shown, gap):
            self._start_afresh(day, shown)
            return Coverage()
        coverage = Coverage(new_since=self._new_since(shown))
        if shown.by_address:
            self.scopes[WHOLE_SEARCH].usual = shown.counts[WHOLE_SEARCH]
            self.scopes[WHOLE_SEARCH].looked = day.isoformat()
            coverage.watched.add(WHOLE_SEARCH)
        if shown.complete:
            fields_lost = self._lost_fields(shown)
            self._judge_counts(day, shown, coverage)
            if fields_lost:
                coverage.covered.clear()
                coverage.causes.append(f"most listings have lost their {', '.join(fields_lost)}")
        for name in coverage.covered:
            self.scopes[name].looks += 1
        coverage.watched |= coverage.covered
        return coverage

    def _start_afresh(self, day: dt.date, shown: FeedDay) -> None:
        """Remember the counts of a first file or a sample, to compare the next file with."""
        self.field_shares = self.field_shares or dict(shown.field_shares)
        for name, count in shown.counts.items():
            scope = self.scopes[name]
            if not collapsed(scope.usual, count):
                scope.usual, scope.low_looks, scope.looked = count, 0, day.isoformat()

    def _new_since(self, shown: FeedDay) -> dict[str, dt.date]:
        # A count that rises as steeply as a collapse falls means that the scope has widened. Its unknown
        # listings are then old stock, and not arrivals.
        return {
            name: dt.date.fromisoformat(looked)
            for name, count in shown.counts.items()
            if (looked := self.scopes[name].looked) and not collapsed(count, self.scopes[name].usual)
        }

    def _lost_fields(self, shown: FeedDay) -> list[str]:
        """Return the fields that most listings used to state, and that under half as many state today.

        A loss that lasts for LOOKS_TO_ACCEPT is accepted as usual.
        """
        if not shown.field_shares:
            return []
        lost = [
            name
            for name in WATCHED_FIELDS
            if (usual := self.field_shares.get(name, 0)) >= 0.5 and shown.field_shares[name] < usual / 2
        ]
        if lost and self.low_field_looks + 1 < LOOKS_TO_ACCEPT:
            self.low_field_looks += self.interval
            return lost
        self.field_shares, self.low_field_looks = dict(shown.field_shares), 0
        return []

    def _low_scopes(self, shown: FeedDay) -> set[str]:
        """Return the scopes whose count has collapsed, or whose whole make is absent."""
        makes = {_make(name) for name in shown.counts}
        low = {
            name
            for name, scope in self.scopes.items()
            if collapsed(scope.usual, shown.counts.get(name, 0)) or _make(name) not in makes
        }
        low |= self._thinned_rare_models(shown)
        # A file cut short can thin every small model without collapsing any one of them.
        rest = self.scopes.keys() - low
        usual = sum(self.scopes[name].usual for name in rest)
        return set(self.scopes) if collapsed(usual, sum(shown.counts.get(n, 0) for n in rest)) else low

    def _thinned_rare_models(self, shown: FeedDay) -> set[str]:
        """Return the rare models that shrank, where all of a make's rare models together have collapsed.

        A model of one or two cars is too small to collapse by itself.
        """
        rare: dict[str, dict[str, int]] = defaultdict(dict)
        for name, scope in self.scopes.items():
            if 0 < scope.usual < SMALLEST_COLLAPSE:
                rare[_make(name)][name] = scope.usual
        return {
            name
            for usual in rare.values()
            if collapsed(sum(usual.values()), sum(shown.counts.get(name, 0) for name in usual))
            for name in usual
            if shown.counts.get(name, 0) < usual[name]
        }

    def _judge_counts(self, day: dt.date, shown: FeedDay, coverage: Coverage) -> None:
        low, interval = self._low_scopes(shown), self.interval
        usual_total = sum(scope.usual for scope in self.scopes.values())
        drops: list[tuple[int, str]] = []
        for name, scope in self.scopes.items():
            count = shown.counts.get(name, 0)
            if name not in low:
                coverage.covered.add(name)
            elif scope.low_looks + 1 < LOOKS_TO_ACCEPT:
                scope.low_looks += interval
                where = f" of {name.replace('/', ' ').strip()}" if name else ""
                drops.append((scope.usual - count, f"{count} listings{where} against a usual {scope.usual}"))
                continue
            elif wait_days(self.flicker.patience([name])[0], interval):
                if not count:
                    # Its cars wait for the next look that shows any of them.
                    continue
                # A flickering source shows a different part of its cars each time. A smaller part only makes
                # the absences longer, so nothing is censored.
                coverage.covered.add(name)
            else:
                coverage.narrowed.add(name)
            scope.usual, scope.low_looks, scope.looked = count, 0, day.isoformat()
        if sum(drop for drop, _ in drops) >= max(SMALLEST_COLLAPSE, NOTABLE_SHARE * usual_total):
            coverage.causes.extend(cause for drop, cause in sorted(drops, reverse=True)[:3] if drop > 0)


def _make(scope: str) -> str:
    return scope.partition("/")[0]


def _recurs(shown: FeedDay, days: int) -> bool:
    """Whether enough listings recur from the file of `days` ago for this file to continue its history."""
    # Against the smaller day, so that neither a widened scope nor a partial file looks like a sample.
    possible = sum(min(count, shown.before.get(name, 0)) for name, count in shown.counts.items())
    share = max(RECURRING_SHARE ** max(days / TURNOVER_DAYS, 1), LEAST_RECURRING_SHARE)
    # Files that each show a different part of one stock overlap little from day to day, but they soon hold
    # few cars that are new.
    if shown.known > KNOWN_SHARE * sum(shown.counts.values()):
        share = LEAST_RECURRING_SHARE
    return possible > 0 and shown.again > share * possible
