"""The state of every listing, carried forward one day at a time.

A day touches the listings that are still open, and the few closed ones that come back or are re-posted.
So a ledger may be opened on just the open ones, and a day's cost does not grow with the history.
"""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress, repeat
from math import isnan

import numpy as np
import pandas as pd
import pyarrow as pa

from forecourt.dictionary import DAY, NUMBER
from forecourt.history import exits, links
from forecourt.history.asked_prices import (
    PRICE_FIELDS,
    are_converted,
    mends_first_price,
    with_price,
    without_prices,
)
from forecourt.history.carried_rows import find_carried, forget_stamps
from forecourt.history.coverage import USUAL_ABSENCES, Coverage, Feed
from forecourt.history.describing import describe
from forecourt.history.differences import Arrivals, Differences, Sighting, find_differences
from forecourt.history.entry import Entry
from forecourt.history.findings import Finding
from forecourt.history.identity import identify, open_entries
from forecourt.history.lookup import Lookup
from forecourt.history.record import DayRecord, Status
from forecourt.history.register import Archive, Register
from forecourt.history.renumbering import find_renumbered
from forecourt.history.reposts import repost_pool
from forecourt.history.rival_rows import ChosenRow, by_listing, most_trusted
from forecourt.history.scopes import (
    FeedRows,
    feed_day,
    join_scope,
    note_where_seen,
    rows_by_feed,
    rows_on_offer,
    winning_snapshots,
)
from forecourt.history.sightings import Day
from forecourt.history.source_change import find_changed_sources
from forecourt.listings.features import Features
from forecourt.listings.plausibility import JUDGED_COLUMNS, exclusions
from forecourt.listings.record import Flag

ALL_CARRIED = "every row is carried forward from an earlier day, so the scraper may have stopped"


class Ledger:
    def __init__(
        self,
        listings: pd.DataFrame | None = None,
        feeds: Mapping[str, Feed] | None = None,
        looked_days: Iterable[dt.date] = (),
        archive: Archive | None = None,
    ) -> None:
        """Resume from an earlier ledger's `listings`, or start an empty market if there are none."""
        self.feeds = defaultdict(Feed, feeds or {})
        self.looked_days = list(looked_days)
        # By the snapshot's number: why it is held as partial, and what else the checks found in it.
        self.held: dict[int, str] = {}
        self.findings: dict[int, Counter[str]] = defaultdict(Counter)
        # The numbers of those that are held because their source has changed.
        self.changed_sources: set[int] = set()
        # For each listing whose earlier prices turned out to be slips, the day on which they did.
        self.retracted: dict[int, dt.date] = {}
        self._register = Register(listings, archive)
        self._prices: list[tuple[int, dt.date, float]] = []

    @property
    def listings(self) -> pd.DataFrame:
        return self._register.frame()

    @property
    def prices(self) -> pd.DataFrame:
        """The first prices and changes since the ledger was opened: listing, date, price."""
        kept = [row for row in self._prices if row[1] >= self.retracted.get(row[0], dt.date.min)]
        types = {"listing": "int64", "date": DAY, "price": NUMBER}
        return pd.DataFrame(kept, columns=list(types)).astype(types)

    def advance(self, day: Day) -> DayRecord:
        """Take in a day later than any before it. Call `judge_open` after the last."""
        register = self._register
        # Which listing each row is.
        day, differences, excused = self._compare(day)
        sightings, arrived = self._recognise(day, self._without_carried(day, differences))
        seen, ended = self._choose_rows(day.date, sightings)

        # What the rows say of them.
        self._enter_prices(day.date, differences, seen)
        describe(register, arrived, differences.arrivals, seen)

        # Where we looked, and so which listings are absent.
        on_offer = rows_on_offer(register, day, differences, arrived, sightings)
        feed_rows = rows_by_feed(register, day, on_offer)
        coverage = self._judge_coverage(day, feed_rows, [entry.scope for entry, _ in ended])
        shown_in = winning_snapshots(register, day, on_offer, seen)
        note_where_seen(register, day, shown_in, feed_rows, coverage)
        forget_stamps(register, [name for name in day.feeds if self.feeds[name].stamps_rows])
        # An advert that is back beside its supposed re-post is another car.
        links.unlink(register, [entry.number for entry, _ in seen if entry.reposted_as])
        self._note_exits(day, ended, coverage, excused)

        # Which listings are one car.
        links.link_reposts(register, day.date)
        links.part_copies(register, {each.entry.number for each in seen if each.has_new_description})
        samples = (rows for snapshot, rows in on_offer.items() if snapshot.feed is None)
        for place in shown_in[register.rows(links.link_copies(register, samples))].tolist():
            if place >= 0:
                self.findings[day.ranked[place].number][Finding.COPIES] += 1
        links.mark_doubles(register)
        return self._day_record(day.date, np.flatnonzero(shown_in >= 0), coverage)

    def judge_open(self, today: dt.date) -> None:
        """Say which open listings are implausible. A closed one keeps the exclusion of its last day."""
        is_open = self._register.is_open
        self._judge(today, among=is_open, judged=is_open)

    def in_play(self, today: dt.date | None) -> np.ndarray:
        """Which of `listings` the next ledger must be opened on."""
        return self._register.is_open | (self._register["last_seen"] == np.datetime64(today, "D"))

    def departed(self, today: dt.date | None) -> pd.DataFrame:
        """Return the recently closed listings, with only the columns needed to look for re-posts."""
        return pd.DataFrame(repost_pool(self._register, today or dt.date.max, ~self.in_play(today)))

    def _count(self, finding: Finding, sightings: Iterable[Sighting]) -> None:
        for sighting in sightings:
            self.findings[sighting.snapshot.number][finding] += 1

    def _compare(self, day: Day) -> tuple[Day, Differences, np.ndarray]:
        """Compare the day with the register, leaving out the snapshots whose source has changed.

        Returns the day without those snapshots, its differences, and the register's rows that those snapshots
        showed.
        """
        register = self._register
        stamping = [name for name, feed in self.feeds.items() if feed.stamps_rows]
        differences = identify(find_differences(day, register, stamping), register)
        changed = find_changed_sources(day, differences, register, self.feeds)
        if not changed:
            return day, differences, np.array([], int)
        self.held |= {snapshot.number: change.cause for snapshot, change in changed.items()}
        self.changed_sources.update(snapshot.number for snapshot in changed)
        nearest = (each.nearest for each in differences.sightings if each.snapshot in changed)
        excused = [register.rows(entry.number for entry in nearest if entry)]
        excused += [differences.unchanged[snapshot] for snapshot in changed]
        day = replace(day, snapshots=[snapshot for snapshot in day.snapshots if snapshot not in changed])
        return day, identify(find_differences(day, register, stamping), register), np.concatenate(excused)

    def _without_carried(self, day: Day, differences: Differences) -> Differences:
        """Drop the rows that a scraper has only copied from an earlier day."""
        kept = []
        by_feed = Lookup((each.snapshot.feed, each) for each in differences.sightings)
        for name, sightings in by_feed.groups.items():
            if name is None:
                kept += sightings
                continue
            are_carried = find_carried(day.date, sightings, self._register, self.feeds[name])
            self._count(Finding.CARRIED, compress(sightings, are_carried))
            if all(are_carried):
                self.held |= {snapshot.number: ALL_CARRIED for snapshot in day.feeds[name]}
            # An old row that says a known car is sold is still news.
            kept += [
                sighting
                for sighting, is_carried in zip(sightings, are_carried, strict=True)
                if not is_carried or (sighting.listing and sighting.is_ended)
            ]
        return replace(differences, sightings=kept)

    def _recognise(self, day: Day, differences: Differences) -> tuple[list[Sighting], np.ndarray]:
        """Give every sighting a listing, opening new ones where needed.

        Returns the sightings, and the register's rows for the plain arrivals.
        """
        register = self._register
        # A removed advert that we never saw is no listing, unless a file's row of it still gives its price.
        sightings = [
            each
            for each in differences.sightings
            if each.listing or not (isnan(each.price) and each.has_flag(Flag.TAKEN_DOWN))
        ]
        on_offer = replace(differences, sightings=[each for each in sightings if not each.is_ended])
        entries = find_renumbered(on_offer, register)
        register.write(entries.values())
        unknown = [each for each in sightings if each.listing is None]
        self._count(Finding.RENUMBERED, (each for each in unknown if each.advert in entries))
        arrived = self._admit(day.date, differences.arrivals)
        entries |= open_entries((each for each in unknown if each.advert not in entries), register, day.date)
        return [each if each.listing else each.of(entries[each.advert]) for each in sightings], arrived

    def _admit(self, date: dt.date, arrivals: Arrivals) -> np.ndarray:
        """Open listings for the plain arrivals, and return their rows.

        This is done in bulk, since on a market's first day every row is an arrival.
        """
        numbers, prices = arrivals.sightings["listing"], arrivals.sightings["price"]
        if not len(numbers):
            return np.array([], int)
        is_priced = ~np.isnan(prices)
        self._prices += zip(numbers[is_priced].tolist(), repeat(date), prices[is_priced].tolist())
        keys = arrivals.descriptions["site"] + ":" + arrivals.descriptions["id"]
        fields = {"named": numbers, "key": keys, "car": keys, "digest": arrivals.sightings["digest"]}
        dates = dict.fromkeys(["first_seen", "car_first_seen", "last_seen"], date)
        return self._register.add(numbers, {**fields, **dates, **dict.fromkeys(PRICE_FIELDS, prices)})

    def _choose_rows(
        self, date: dt.date, sightings: Sequence[Sighting]
    ) -> tuple[list[ChosenRow], list[ChosenRow]]:
        """Choose one row for each listing. Returns those on offer, and those marked as having left."""
        seen, ended = [], []
        for entry, rivals in by_listing(sightings):
            if on_offer := [each for each in rivals if not each.is_ended]:
                seen.append(chosen := ChosenRow(entry, most_trusted(on_offer)))
                if chosen.is_lease or not chosen.sighting.has_flag(Flag.INSTALMENT):
                    self._count(Finding.LEASES, [each for each in rivals if each.has_flag(Flag.INSTALMENT)])
            elif entry.status != Status.GONE:
                ended.append(ChosenRow(entry, most_trusted(rivals)))
                # An advert that is sold when we first meet it is kept all the same.
                if entry.first_seen == date:
                    seen.append(ended[-1])
        self._count(Finding.ENDED, (sighting for _, sighting in ended))
        namesakes = (
            sighting for entry, sighting in seen if entry.first_seen == date and entry.number != entry.named
        )
        self._count(Finding.NAMESAKES, namesakes)
        return seen, ended

    def _enter_prices(self, date: dt.date, differences: Differences, seen: Sequence[ChosenRow]) -> None:
        """Write the entry of each listing that is seen, with its price. It is live from now on."""
        entries = []
        for snapshot, its in Lookup((each.sighting.snapshot, each) for each in seen).groups.items():
            before, after = np.array([(each.entry.known_price, each.price) for each in its]).T
            converted = are_converted(before, after, len(differences.unchanged[snapshot])).tolist()
            for shown, is_converted in zip(its, converted, strict=True):
                entry = self._priced(shown.entry, shown.price, date, is_converted)
                if entry.status != Status.LIVE:
                    exits.note_return(entry, self.feeds)
                    entry = exits.after_return(entry)
                entries.append(entry)
        self._register.write(entries)

    def _priced(self, entry: Entry, price: float, date: dt.date, is_converted: bool) -> Entry:
        if mends_first_price(entry, price):
            self.retracted[entry.number] = date
            entry = without_prices(entry)
        after = with_price(entry, price, date, is_converted)
        if after.price_changes > entry.price_changes or (isnan(entry.known_price) and not isnan(price)):
            self._prices.append((entry.number, date, price))
        return after

    def _judge_coverage(self, day: Day, feed_rows: Sequence[FeedRows], ended: list[str | None]) -> Coverage:
        whole = Coverage()
        for shown in feed_rows:
            feed, snapshots = self.feeds[shown.name], day.feeds[shown.name]
            coverage = feed.judge(day.date, feed_day(self._register, day.date, feed, snapshots, shown, ended))
            whole.add(coverage, partial(join_scope, shown.name))
            if coverage.causes:
                self.held |= {snapshot.number: "; ".join(coverage.causes) for snapshot in snapshots}
            if (patience := feed.flicker.patience(list(coverage.covered)).max(initial=0)) > USUAL_ABSENCES:
                self.findings[snapshots[0].number][Finding.PATIENCE] = int(patience)
        if whole.watched:
            self.looked_days.append(day.date)
        return whole

    def _note_exits(
        self, day: Day, ended: Sequence[ChosenRow], coverage: Coverage, excused: np.ndarray
    ) -> None:
        register = self._register
        was_open = register.is_open
        leaving = register.read([entry.number for entry, _ in ended])
        register.write([exits.after_stated_exit(entry, day.date) for entry in leaving])
        silent = exits.note_absences(register, self.feeds, day.date, coverage, excused)
        if silent and day.ranked:
            found = {f"{Finding.SILENT} {feed}": count for feed, count in silent.items()}
            self.findings[day.ranked[0].number].update(found)
        self._judge(day.date, among=was_open, judged=was_open & ~register.is_open)

    def _day_record(self, date: dt.date, rows: np.ndarray, coverage: Coverage) -> DayRecord:
        register = self._register
        prices = register["price"][rows]
        seen = {
            "listing": register["number"][rows],
            "price": np.where(prices == register["known_price"][rows], prices, np.nan),
            "scope": pa.array(register["scope"][rows], pa.string()).dictionary_encode(),
        }
        return DayRecord(date, pa.table(seen), sorted(coverage.covered))

    def _judge(self, today: dt.date, among: np.ndarray, judged: np.ndarray) -> None:
        """Set `excluded` for the rows `judged`, by comparing them with the stock `among`."""
        if judged.any():
            register = self._register
            stock = Features.of_columns({name: register[name][among] for name in JUDGED_COLUMNS}, among.sum())
            register["excluded"][judged] = exclusions(stock, today)[judged[among]]
