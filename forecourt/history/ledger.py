"""The state of every listing, carried forward one day at a time.

A day touches the listings that are still open, and the few closed ones that come back or are re-posted.
So a ledger may be opened on just the open ones, and a day's cost does not grow with the history.
"""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from forecourt.dictionary import DAY, NUMBER, TEXT
from forecourt.history import exits, links
from forecourt.history.asked_prices import note_prices
from forecourt.history.carried_rows import find_carried
from forecourt.history.coverage import FLICKERING, WHOLE_SEARCH, Coverage, Feed
from forecourt.history.findings import Finding
from forecourt.history.naming import name_sightings, with_listings
from forecourt.history.record import DayRecord, Status
from forecourt.history.register import Archive, Register
from forecourt.history.renumbering import find_renumbered
from forecourt.history.sightings import Day, Look, settle
from forecourt.history.source_change import hold_changed_sources
from forecourt.listings.frames import distinct_rows
from forecourt.listings.names import label_keys
from forecourt.listings.plausibility import JUDGED_FACTS, LARGEST_JUMP, exclusions
from forecourt.listings.record import ENDING_FLAGS, Flag, has_flag
from forecourt.listings.snapshot import Kind

ALL_CARRIED = "every row is carried forward from an earlier day, so the scraper may have stopped"


class Ledger:
    def __init__(
        self,
        listings: pd.DataFrame | None = None,
        feeds: Mapping[str, Feed] | None = None,
        looked_days: Iterable[dt.date] = (),
        archive: Archive | None = None,
    ) -> None:
        """Open on `listings`, as the property of that name gave them, or on an empty market."""
        self.feeds = defaultdict(Feed, feeds or {})
        self.looked_days = list(looked_days)
        # By the look's number: why it is held as partial, and what else the checks found in it.
        self.held: dict[int, str] = {}
        self.findings: dict[int, Counter[str]] = defaultdict(Counter)
        # For each listing whose earlier prices turned out to be slips, the day on which they did.
        self.retracted: dict[int, dt.date] = {}
        self._register = Register(listings, archive)
        self._prices: list[pd.DataFrame] = []

    @property
    def listings(self) -> pd.DataFrame:
        """CAR_COLUMNS, extras and TRACK_COLUMNS, indexed by the listing's number."""
        return self._register.listings

    @property
    def prices(self) -> pd.DataFrame:
        """The first prices and changes since the ledger was opened: listing, date, price."""
        types = {"listing": "int64", "date": DAY, "price": NUMBER}
        prices = pd.concat(self._prices or [pd.DataFrame(columns=list(types))], ignore_index=True)
        prices = prices.astype(types)
        is_slip = prices["date"] < pd.Series(self.retracted, dtype=DAY).reindex(prices["listing"]).to_numpy()
        return prices[~is_slip].reset_index(drop=True)

    def advance(self, day: Day) -> DayRecord:
        """Take in a day later than any before it. Call `judge_open` after the last."""
        register = self._register
        naming = name_sightings(day, register)
        self.held |= (changed := hold_changed_sources(day, naming, register, self.feeds))
        excused = naming.sightings["nearest"][naming.sightings["look"].isin(changed)].to_numpy()
        if changed:
            day = day.without(changed)
            naming = name_sightings(day, register)
        sightings = self._weigh(day, naming.sightings, naming.fresh)
        sightings = with_listings(register, sightings, naming.fresh)
        seen, ended = self._enter(day, sightings, naming.fresh)
        rows = seen["row"].to_numpy()
        exits.note_returns(register, self.feeds, rows)
        shown = sightings[~sightings["is_ended"] & ~sightings["is_carried"]]
        coverage = self._judge_coverage(day, shown, ended)
        self._note_sightings(day, seen, coverage)
        self._note_prices(day.date, seen)
        was_open = register.is_open
        exits.note_stated_exits(register, ended, day.date)
        silent = exits.note_absences(register, self.feeds, day.date, coverage, excused[excused >= 0])
        self._judge(day.date, among=was_open, judged=was_open & ~register.is_open)

        links.link_reposts(register, day.date)
        links.part_copies(register)
        self._count(Finding.COPIES, seen["look"][seen["row"].isin(links.link_copies(register))])
        links.mark_doubles(register)
        for look in day.ranked_looks[:1] if silent else ():
            self.findings[look].update({f"{Finding.SILENT} {feed}": count for feed, count in silent.items()})
        scopes = pd.Categorical(register.track["scope"][rows])
        prices = np.where(seen["price"] == register.track["known_price"][rows], seen["price"], np.nan)
        asked = pd.DataFrame({"listing": seen.index, "price": prices, "scope": scopes})
        return DayRecord(day.date, asked, sorted(coverage.covered))

    def judge_open(self, today: dt.date) -> None:
        """Say which open listings are implausible. A closed one keeps the exclusion of its last day."""
        is_open = self._register.is_open
        self._judge(today, among=is_open, judged=is_open)

    def in_play(self, today: dt.date | None) -> np.ndarray:
        """Which of `listings` the next ledger must be opened on."""
        return self._register.is_open | (self._register.track["last_seen"] == np.datetime64(today, "s"))

    def departed(self, today: dt.date | None) -> pd.DataFrame:
        """Of the listings not in play, just enough to tell whether a new advert repeats one."""
        return links.repost_pool(self._register, today, ~self.in_play(today))

    def _count(self, finding: Finding, looks: pd.Series) -> None:
        for look, count in Counter(looks.tolist()).items():
            self.findings[look][finding] += count

    def _weigh(self, day: Day, sightings: pd.DataFrame, fresh: pd.DataFrame) -> pd.DataFrame:
        """The sightings, with renumbered cars recognised and with what each row really says of its car."""
        register, is_carried = self._register, np.zeros(len(sightings), bool)
        for name, numbers in day.feeds.items():
            its = sightings["look"].isin(numbers).to_numpy()
            is_carried[its] = find_carried(day, sightings[its], fresh, register, self.feeds[name])
            if its.any() and is_carried[its].all():
                self.held |= dict.fromkeys(numbers, ALL_CARRIED)
        self._count(Finding.CARRIED, sightings["look"][is_carried])

        places = fresh.index.get_indexer(pd.Index(sightings["digest"]))
        known = register.cars(sightings["row"].to_numpy()[places < 0], ["flags"])
        places[places < 0] = len(fresh) + np.arange(len(known))
        flags = pd.concat([fresh[["flags"]], known]).take(places).set_axis(sightings.index)
        sightings = sightings.assign(
            is_carried=is_carried,
            is_ended=np.logical_or.reduce([has_flag(flags, flag) for flag in ENDING_FLAGS]),
            is_rate=has_flag(flags, Flag.INSTALMENT),
        )
        renumbered = find_renumbered(day, register, sightings[~is_carried & ~sightings["is_ended"]], fresh)
        if len(renumbered):
            moved = sightings["advert"].isin(renumbered.index)
            sightings.loc[moved, "row"] = sightings["advert"][moved].map(renumbered)
            register.track["named"][sightings["row"][moved]] = sightings["listing"][moved]
            self._count(Finding.RENUMBERED, sightings["look"][moved])
        # A car that we never saw on offer, and that was last seen on some other day, is no listing of today.
        # A file's row of a removed advert still gives its price.
        is_unseen = sightings["is_carried"] | (has_flag(flags, Flag.TAKEN_DOWN) & sightings["price"].isna())
        return sightings[(sightings["row"] >= 0) | ~is_unseen]

    def _enter(
        self, day: Day, sightings: pd.DataFrame, fresh: pd.DataFrame
    ) -> tuple[pd.DataFrame, np.ndarray]:
        """Describe the listings. Returns one sighting for each that is seen, and the rows said to be gone."""
        register, track = self._register, self._register.track
        is_shown, ending = ~sightings["is_ended"] & ~sightings["is_carried"], sightings[:0]
        if sightings["is_ended"].any():
            ending = sightings[sightings["is_ended"] & ~sightings["row"].isin(sightings["row"][is_shown])]
            ending = settle(
                replace(day, sightings=ending[track["status"][ending["row"]] != Status.GONE.value])
            )
            self._count(Finding.ENDED, ending["look"])
            # An advert that is sold when we first meet it is kept all the same.
            is_shown |= sightings["row"].isin(ending["row"][np.isnat(track["first_seen"][ending["row"]])])
        seen = settle(replace(day, sightings=sightings[is_shown]))
        rows = seen["row"].to_numpy()
        is_new = np.isnat(track["first_seen"][rows])
        self._count(Finding.NAMESAKES, seen["look"][is_new & (seen.index != track["named"][rows])])

        # Where only the lease is shown, the car is still on offer, as far as we know at its old price.
        is_lease = seen["is_rate"] & (seen["price"] * LARGEST_JUMP < track["known_price"][rows])
        is_passed_over = sightings["is_rate"] & sightings["row"].isin(rows[~seen["is_rate"] | is_lease])
        self._count(Finding.LEASES, sightings["look"][is_passed_over])
        is_changed = (track["digest"][rows] != seen["digest"]) & ~is_lease
        register.describe(rows[is_changed], fresh.loc[seen["digest"][is_changed]])
        seen = seen.assign(is_new=is_new, price=np.where(is_lease, track["price"][rows], seen["price"]))
        return seen, ending["row"].to_numpy()

    def _scopes(self, day: Day, sightings: pd.DataFrame) -> pd.Series:
        """The scope of each sighting, as 'feed<tab>scope'. Samples have none."""
        models = label_keys(self._register.cars(sightings["row"].to_numpy(), ["make", "model"]))
        codes, pairs = distinct_rows(sightings["look"].array, models.array)

        def scope(look: Look, model: str) -> str | None:
            return look.feed and f"{look.feed}\t{model if look.kind == Kind.FILE else WHOLE_SEARCH}"

        scopes = [scope(day.looks[number], model) for number, model in pairs]
        return pd.Series(pd.array(scopes, TEXT).take(codes), sightings.index)

    def _judge_coverage(self, day: Day, sightings: pd.DataFrame, ended: np.ndarray) -> Coverage:
        shown = sightings.assign(scope=self._scopes(day, sightings)).drop_duplicates(["row", "scope"])
        whole = Coverage()
        for name, numbers in day.feeds.items():
            feed, prefix, looks = self.feeds[name], name + "\t", [day.looks[number] for number in numbers]
            its = shown[shown["look"].isin(numbers)]
            coverage = feed.judge(day.date, exits.showing_of(self._register, name, feed, looks, its, ended))
            for part in ("covered", "watched", "narrowed"):
                getattr(whole, part).update(prefix + scope for scope in getattr(coverage, part))
            whole.new_since.update({prefix + scope: since for scope, since in coverage.new_since.items()})
            if coverage.causes:
                self.held.update(dict.fromkeys(numbers, "; ".join(coverage.causes)))
            if (patience := feed.flicker.patience(list(coverage.covered)).max(initial=0)) > FLICKERING:
                self.findings[numbers[0]][Finding.PATIENCE] = int(patience)
        if whole.watched:
            self.looked_days.append(day.date)
        return whole

    def _note_sightings(self, day: Day, seen: pd.DataFrame, coverage: Coverage) -> None:
        register, track, today = self._register, self._register.track, np.datetime64(day.date, "s")
        rows, is_new = seen["row"].to_numpy(), seen["is_new"].to_numpy()
        scopes = self._scopes(day, seen).to_numpy(object, na_value=None)
        # A listing that was sold when we met it was never in any scope's count.
        scopes[seen["is_ended"]] = None
        scoped = pd.notna(scopes)
        track["scope"][rows[scoped]] = scopes[scoped]
        for limit in ("price_floor", "price_cap"):
            limits = seen["look"].map({number: getattr(look, limit) for number, look in day.looks.items()})
            track[limit][rows[scoped]] = limits.to_numpy(NUMBER, na_value=np.nan)[scoped]
        new = rows[is_new]
        track["first_seen"][new] = track["car_first_seen"][new] = today
        track["car"][new] = track["key"][new]
        track["absent_before"][new] = exits.dates_by(scopes[is_new], coverage.new_since)
        track["watched"][rows] |= pd.Index(scopes, dtype=object).isin(coverage.watched)
        track["last_seen"][rows] = today
        track["status"][rows] = Status.LIVE.value
        register.blank(rows, "absences", "missed_at", "absent_since", "censored")
        # An advert that is back beside its supposed re-post is another car.
        links.unlink(register, rows)
        if stamping := tuple(name + "\t" for name in day.feeds if self.feeds[name].stamps_rows):
            is_stamped = pd.Series(track["scope"], dtype=TEXT).str.startswith(stamping) & register.is_open
            register.blank(np.flatnonzero(is_stamped), "posted")

    def _note_prices(self, date: dt.date, seen: pd.DataFrame) -> None:
        register = self._register
        noted = note_prices(register, date, *(seen[name].to_numpy() for name in ("row", "price", "look")))
        self.retracted |= dict.fromkeys(register.index[noted.retracted], date)
        listings, prices = register.index[noted.entered], register.track["price"][noted.entered]
        self._prices.append(
            pd.DataFrame({"listing": listings, "date": np.datetime64(date, "s"), "price": prices})
        )

    def _judge(self, today: dt.date, among: np.ndarray, judged: np.ndarray) -> None:
        if judged.any():
            track, rows = self._register.track, np.flatnonzero(among)
            prices = ("price", "first_price", "lowest_price", "highest_price")
            stock = self._register.cars(rows, JUDGED_FACTS, **{name: track[name][rows] for name in prices})
            reasons = exclusions(stock, today).to_numpy(object, na_value=None)
            track["excluded"][np.flatnonzero(judged)] = reasons[judged[rows]]
