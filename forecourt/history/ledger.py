"""The state of every listing, carried forward one day at a time.

A day touches the listings that are still open, and the few closed ones that come back or are re-posted.
So a ledger may be opened on just the open ones, and a day's cost does not grow with the history.
"""

import datetime as dt
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecourt.history import reposts
from forecourt.history.coverage import (
    ROWS_TO_JUDGE_FIELDS,
    WATCHED_FIELDS,
    WHOLE_SEARCH,
    Coverage,
    Feed,
    Showing,
)
from forecourt.history.record import ABSENCES_TO_GONE, HISTORY_COLUMNS, PRICE_COLUMNS, Status
from forecourt.history.sightings import Day, Look, listing_keys, settle
from forecourt.listings.names import model_keys
from forecourt.listings.plausibility import exclusions
from forecourt.listings.record import COLUMNS, DAY, DESCRIPTION, NUMBER, TEXT, extra_columns
from forecourt.listings.snapshot import Completeness, Kind

# A listing that leaves within this share of a search's price limit may only have crossed it.
NEAR_LIMIT = 0.05
# After this long without a sighting or a look, we no longer claim that a listing is live.
LAPSE_DAYS = 90

NARROWED = "the search or file stopped covering it"
LEFT_NEAR_LIMIT = "it left near the search's price limit"
LAPSED = f"not checked for {LAPSE_DAYS} days"

CAR_COLUMNS: dict[str, str] = {"site": TEXT, "id": TEXT, "model_key": TEXT, **DESCRIPTION}
TRACK_COLUMNS: dict[str, str] = {
    **{name: kind for name, kind in HISTORY_COLUMNS.items() if name not in ("site", "key")},
    "price": NUMBER,
    "known_price": NUMBER,
    # The feed and scope whose silence would count against it.
    "scope": TEXT,
    "absences": "int64",
    # The listing that re-posts it, or 0.
    "reposted_as": "int64",
}
_BLANKS = {"int64": 0, "bool": False, DAY: np.datetime64("NaT", "s"), NUMBER: np.nan, TEXT: None}


def _feed_of(look: Look) -> str | None:
    return {Kind.SEARCH: f"search {look.origin}", Kind.FILE: f"files {look.site}"}.get(look.kind)


@dataclass(frozen=True)
class Archive:
    """The listings that a ledger was not opened on."""

    # As `Ledger.departed` gave them.
    departed: pd.DataFrame | None
    # The whole rows of any of them, by fingerprint. Unknown fingerprints are passed over.
    fetch: Callable[[pd.Index], pd.DataFrame]


class Ledger:
    def __init__(
        self,
        listings: pd.DataFrame | None = None,
        feeds: Mapping[str, Feed] | None = None,
        looked_days: Iterable[dt.date] = (),
        archive: Archive | None = None,
    ) -> None:
        """Open on `listings`, as the property of that name gave them, or on an empty market."""
        if listings is None:
            types = CAR_COLUMNS | TRACK_COLUMNS
            listings = pd.DataFrame(columns=list(types), index=pd.Index([], dtype="int64")).astype(types)
        self.feeds = defaultdict(Feed, feeds or {})
        self.looked_days = list(looked_days)
        # Why each look is held as partial, by its number.
        self.held: dict[int, str] = {}
        self._archive, self._index = archive, listings.index
        self._cars, self._track = _taken_apart(listings)
        self._prices: list[pd.DataFrame] = []

    @property
    def listings(self) -> pd.DataFrame:
        """CAR_COLUMNS, extras and TRACK_COLUMNS, indexed by the listing's fingerprint."""
        track = pd.DataFrame(self._track, index=self._index).astype(TRACK_COLUMNS)
        return pd.concat([self._cars.loc[self._index], track], axis=1)

    @property
    def prices(self) -> pd.DataFrame:
        """The first prices and changes since the ledger was opened: listing, date, price."""
        types = {"listing": "int64", "date": PRICE_COLUMNS["date"], "price": NUMBER}
        return pd.concat(self._prices or [pd.DataFrame(columns=list(types))], ignore_index=True).astype(types)

    def advance(self, day: Day) -> None:
        """Take in a day later than any before it. Call `judge_open` after the last."""
        seen = settle(day)
        self._recall(seen.index)
        known = len(self._index)
        self._add(seen.index.difference(self._index))
        rows = self._index.get_indexer(seen.index)
        self._describe(day, rows, seen["digest"].to_numpy())
        coverage = self._judge_coverage(day, rows)
        self._note_sightings(day, seen, rows, coverage, is_new=rows >= known)
        self._note_prices(day.date, rows, seen["price"].to_numpy())
        self._note_absences(day.date, coverage)
        self._link_reposts(day.date)

    def judge_open(self, today: dt.date) -> None:
        """Say which open listings are implausible. A closed one keeps the exclusion of its last day."""
        is_open = self._is_open()
        self._judge(today, among=is_open, judged=is_open)

    def in_play(self, today: dt.date | None) -> np.ndarray:
        """Which of `listings` the next ledger must be opened on."""
        return self._is_open() | (self._track["last_seen"] == np.datetime64(today, "s"))

    def departed(self, today: dt.date | None) -> pd.DataFrame:
        """Of the listings not in play, just enough to tell whether a new advert repeats one."""
        return self._pool(today, ~self.in_play(today))

    def _is_open(self) -> np.ndarray:
        return (self._track["status"] != Status.GONE.value) & pd.isna(self._track["censored"])

    def _add(self, listings: pd.Index) -> None:
        blanks = {
            name: np.full(len(listings), _BLANKS[kind], dtype=self._track[name].dtype)
            for name, kind in TRACK_COLUMNS.items()
        }
        self._append(listings, blanks)

    def _recall(self, listings: pd.Index) -> np.ndarray:
        """Their rows, once any that are in the archive have been fetched. A new listing's is -1."""
        lacking = listings[self._index.get_indexer(listings) < 0]
        if self._archive and len(lacking) and len(found := self._archive.fetch(lacking)):
            cars, track = _taken_apart(found)
            self._cars = pd.concat([self._cars, cars])
            self._append(found.index, track)
        return self._index.get_indexer(listings)

    def _append(self, listings: pd.Index, track: Mapping[str, np.ndarray]) -> None:
        self._index = self._index.append(listings)
        for name, values in track.items():
            self._track[name] = np.concatenate([self._track[name], values])

    def _describe(self, day: Day, rows: np.ndarray, digests: np.ndarray) -> None:
        changed = self._track["digest"][rows] != digests
        if not changed.any():
            return
        self._track["digest"][rows] = digests
        cars = day.describe(digests[changed]).set_axis(self._index[rows[changed]])
        replaced = self._cars.index.isin(cars.index)
        if replaced.any():
            # A field that goes empty has not changed: the page or the scraper has. Flags do lapse.
            earlier = self._cars[replaced].drop(columns=["flags", "model_key"]).dropna(axis=1, how="all")
            earlier = earlier.reindex(cars.index)
            if "make" in earlier:
                # Unless the id has passed to another car.
                earlier = earlier[
                    cars["make"].isna() | earlier["make"].isna() | (earlier["make"] == cars["make"])
                ]
            known = earlier.items()
            cars = cars.assign(**{n: cars[n].fillna(old) if n in cars else old for n, old in known})
        self._cars = pd.concat([self._cars[~replaced], cars.assign(model_key=model_keys(cars))])

    def _scopes(self, day: Day, sightings: pd.DataFrame) -> pd.Series:
        """The scope of each sighting, as 'feed<tab>scope'. Samples have none."""
        feeds = sightings["look"].map({number: _feed_of(look) for number, look in day.looks.items()})
        files = [number for number, look in day.looks.items() if look.kind == Kind.FILE]
        models = self._cars["model_key"].loc[sightings.index]
        return feeds.astype(TEXT) + "\t" + models.where(sightings["look"].isin(files), WHOLE_SEARCH)

    def _judge_coverage(self, day: Day, rows: np.ndarray) -> Coverage:
        sightings = day.sightings.set_index("listing")
        shown = self._scopes(day, sightings).rename("scope").reset_index().drop_duplicates()
        counts = shown["scope"].value_counts().to_dict()
        looks: dict[str, dict[int, Look]] = defaultdict(dict)
        for number, look in day.looks.items():
            if name := _feed_of(look):
                looks[name][number] = look
        whole = Coverage()
        for name, its_looks in looks.items():
            prefix = name + "\t"
            its_counts = {s.removeprefix(prefix): n for s, n in counts.items() if s.startswith(prefix)}
            showing = self._showing(name, list(its_looks.values()), its_counts, rows)
            coverage = self.feeds[name].judge(day.date, showing)
            whole.covered.update(prefix + scope for scope in coverage.covered)
            whole.narrowed.update(prefix + scope for scope in coverage.narrowed)
            whole.new_since.update({prefix + scope: since for scope, since in coverage.new_since.items()})
            if coverage.causes:
                self.held.update(dict.fromkeys(its_looks, "; ".join(coverage.causes)))
        if whole.covered:
            self.looked_days.append(day.date)
        return whole

    def _showing(self, feed: str, looks: list[Look], counts: dict[str, int], rows: np.ndarray) -> Showing:
        complete = [look for look in looks if look.status == Completeness.COMPLETE]
        total = sum(look.rows for look in complete)
        shares = {
            name: sum(look.stated.get(name, 0) for look in complete) / total
            for name in (WATCHED_FIELDS if total >= ROWS_TO_JUDGE_FIELDS else ())
        }
        if looks[0].kind == Kind.SEARCH:
            return Showing(True, bool(complete), {WHOLE_SEARCH: 0} | counts, shares, {}, 0)
        prefix, scopes = feed + "\t", self.feeds[feed].scopes
        last_shown = {prefix + name: scopes[name].shown for name in counts if name in scopes}
        was_shown = _dates(self._track["scope"], last_shown) == self._track["last_seen"]
        before = pd.Series(self._track["scope"][was_shown]).value_counts()
        before_by_scope = {scope.removeprefix(prefix): count for scope, count in before.items()}
        return Showing(False, bool(complete), counts, shares, before_by_scope, int(was_shown[rows].sum()))

    def _note_sightings(
        self, day: Day, seen: pd.DataFrame, rows: np.ndarray, coverage: Coverage, is_new: np.ndarray
    ) -> None:
        track, today = self._track, np.datetime64(day.date, "s")
        scopes = self._scopes(day, seen).to_numpy(object, na_value=None)
        scoped = pd.notna(scopes)
        track["scope"][rows[scoped]] = scopes[scoped]
        for limit in ("price_floor", "price_cap"):
            limits = seen["look"].map({number: getattr(look, limit) for number, look in day.looks.items()})
            track[limit][rows[scoped]] = limits.to_numpy(NUMBER, na_value=np.nan)[scoped]
        new = rows[is_new]
        track["first_seen"][new] = track["car_first_seen"][new] = today
        track["car"][new] = listing_keys(self._cars[["site", "id"]].loc[self._index[new]]).to_numpy(object)
        track["absent_before"][new] = _dates(scopes[is_new], coverage.new_since)
        track["watched"][rows] |= pd.Index(scopes, dtype=object).isin(coverage.covered)
        track["last_seen"][rows] = today
        track["status"][rows] = Status.LIVE.value
        for name in ("absences", "absent_since", "censored"):
            track[name][rows] = _BLANKS[TRACK_COLUMNS[name]]
        # An advert that is back beside its supposed re-post is another car.
        self._unlink(rows)

    def _note_prices(self, date: dt.date, rows: np.ndarray, prices: np.ndarray) -> None:
        track = self._track
        track["price"][rows] = prices
        differs = ~np.isnan(prices) & (prices != track["known_price"][rows])
        rows, prices = rows[differs], prices[differs]
        first = np.isnan(track["known_price"][rows])
        track["first_price"][rows[first]] = prices[first]
        track["price_changes"][rows[~first]] += 1
        track["last_change"][rows[~first]] = np.datetime64(date, "s")
        track["known_price"][rows] = prices
        track["lowest_price"][rows] = np.fmin(track["lowest_price"][rows], prices)
        track["highest_price"][rows] = np.fmax(track["highest_price"][rows], prices)
        self._prices.append(
            pd.DataFrame({"listing": self._index[rows], "date": np.datetime64(date, "s"), "price": prices})
        )

    def _note_absences(self, date: dt.date, coverage: Coverage) -> None:
        track, today = self._track, np.datetime64(date, "s")
        was_open = self._is_open()
        unseen = was_open & (track["last_seen"] < today)
        scopes = pd.Index(track["scope"], dtype=object)
        absent = unseen & scopes.isin(coverage.covered)
        track["absent_since"][absent & (track["absences"] == 0)] = today
        track["absences"][absent] += 1
        track["watched"][absent] = True
        track["status"][absent] = Status.MISSING.value

        confirmed = absent & (track["absences"] >= ABSENCES_TO_GONE)
        near_limit = (track["known_price"] >= track["price_cap"] * (1 - NEAR_LIMIT)) | (
            track["known_price"] <= track["price_floor"] * (1 + NEAR_LIMIT)
        )
        track["status"][confirmed & ~near_limit] = Status.GONE.value
        for reason, censored in (
            (LAPSED, unseen & ~absent & (track["last_seen"] < today - np.timedelta64(LAPSE_DAYS, "D"))),
            (NARROWED, unseen & scopes.isin(coverage.narrowed)),
            (LEFT_NEAR_LIMIT, confirmed & near_limit),
        ):
            track["status"][censored] = Status.MISSING.value
            track["censored"][censored] = reason
        self._judge(date, among=was_open, judged=was_open & ~self._is_open())

    def _judge(self, today: dt.date, among: np.ndarray, judged: np.ndarray) -> None:
        if judged.any():
            prices = ("price", "first_price", "lowest_price", "highest_price")
            stock = self._cars.loc[self._index[among]].assign(**{n: self._track[n][among] for n in prices})
            reasons = exclusions(stock, today).to_numpy(object, na_value=None)
            self._track["excluded"][judged] = reasons[judged[among]]

    def _pool(self, date: dt.date | None, among: np.ndarray) -> pd.DataFrame:
        """What `find_reposts` reads of those rows and of the archive, if they are recent enough."""
        track, since = self._track, np.datetime64(date, "s") - np.timedelta64(reposts.REPOST_DAYS, "D")
        rows = np.flatnonzero(among & (track["last_seen"] >= since))
        pool = (
            self._cars[["model_key", *reposts.COLUMNS]]
            .loc[self._index[rows]]
            .assign(
                **{name: track[name][rows] for name in ("known_price", "first_seen", "last_seen")},
                car=pd.array(track["car"][rows], TEXT),
                has_left=(track["absences"][rows] > 0) & (track["reposted_as"][rows] == 0),
            )
        )
        if self._archive is None or (departed := self._archive.departed) is None:
            return pool
        return pd.concat(
            [pool, departed[(departed["last_seen"] >= since) & ~departed.index.isin(self._index)]]
        )

    def _link_reposts(self, date: dt.date) -> None:
        track = self._track
        if not (track["first_seen"] == np.datetime64(date, "s")).any():
            return
        found = reposts.find_reposts(self._pool(date, np.ones(len(self._index), bool)), date)
        twins, old = np.split(
            self._recall(pd.Index([*found.twins, *found.links], dtype="int64")), [len(found.twins)]
        )
        self._unlink(twins)
        new = self._index.get_indexer(found.links.index)
        track["reposted_as"][old] = self._index[new]
        for name in ("car", "car_first_seen"):
            track[name][new] = track[name][old]

    def _unlink(self, rows: np.ndarray) -> None:
        """Part these adverts from their re-posts, each of which becomes the first advert of a car."""
        track = self._track
        linked = rows[track["reposted_as"][rows] != 0]
        if not len(linked):
            return
        chain = self._recall(pd.Index(track["reposted_as"][linked]))
        track["reposted_as"][linked] = 0
        cars = listing_keys(self._cars.loc[self._index[chain]]).to_numpy(object)
        since = track["first_seen"][chain]
        while len(chain):
            track["car"][chain], track["car_first_seen"][chain] = cars, since
            goes_on = track["reposted_as"][chain] != 0
            chain = self._recall(pd.Index(track["reposted_as"][chain[goes_on]]))
            cars, since = cars[goes_on], since[goes_on]


def _taken_apart(listings: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
    """What is said of the cars, and as arrays to be written to, what is tracked."""
    track = {
        name: listings[name].to_numpy(object, na_value=None, copy=True)
        if kind == TEXT
        else listings[name].to_numpy(kind, copy=True)
        for name, kind in TRACK_COLUMNS.items()
    }
    return listings[[*CAR_COLUMNS, *extra_columns(listings)]], track


def _dates(scopes: np.ndarray, by_scope: Mapping[str, dt.date | str | None]) -> np.ndarray:
    """Each scope's date, or NaT where it has none."""
    dates = np.array([*by_scope.values(), None], dtype=DAY)
    return dates[pd.Index(list(by_scope), dtype=object).get_indexer(pd.Index(scopes, dtype=object))]


def public_columns(listings: pd.DataFrame, currency: str) -> pd.DataFrame:
    """The ledger's rows as `History.listings` has them, without its bookkeeping."""
    extras = [name for name in extra_columns(listings) if listings[name].notna().any()]
    public = listings.assign(key=listing_keys(listings), currency=pd.Series(currency, listings.index, TEXT))
    return public[[*COLUMNS, *extras, *HISTORY_COLUMNS]]
