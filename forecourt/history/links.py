"""Keeps `car` the same for all the adverts of one car, whether they follow each other or stand together."""

import datetime as dt

import numpy as np
import pandas as pd

from forecourt.dictionary import TEXT
from forecourt.history import copies, reposts, same_car
from forecourt.history.record import Status
from forecourt.history.register import Register
from forecourt.listings.arrays import numbers, take


def repost_pool(register: Register, date: dt.date | None, among: np.ndarray) -> pd.DataFrame:
    """What `find_reposts` reads of those rows and of the archive, if they are recent enough."""
    track, since = register.track, np.datetime64(date, "s") - np.timedelta64(reposts.REPOST_DAYS, "D")
    rows = np.flatnonzero(among & (track["last_seen"] >= since))
    pool = register.cars(
        rows,
        ["model_key", *reposts.COLUMNS],
        **{name: track[name][rows] for name in ("known_price", "first_seen", "last_seen")},
        car=pd.array(track["car"][rows], TEXT),
        is_absent=track["absences"][rows] > 0,
        was_reposted=track["reposted_as"][rows] != 0,
    )
    if register.archive is None or (departed := register.archive.departed) is None:
        return pool
    return pd.concat(
        [pool, departed[(departed["last_seen"] >= since) & ~departed.index.isin(register.index)]]
    )


def link_reposts(register: Register, date: dt.date) -> None:
    track = register.track
    if not (track["first_seen"] == np.datetime64(date, "s")).any():
        return
    found = reposts.find_reposts(repost_pool(register, date, np.ones(len(register.index), bool)), date)
    twins, old = np.split(
        register.recall(pd.Index([*found.twins, *found.links], dtype="int64")), [len(found.twins)]
    )
    unlink(register, twins)
    new = register.index.get_indexer(found.links.index)
    track["reposted_as"][old] = register.index[new]
    _adopt(register, new, old)


def unlink(register: Register, rows: np.ndarray) -> None:
    """Part these adverts from their re-posts, each of which becomes the first advert of a car."""
    track = register.track
    linked = rows[track["reposted_as"][rows] != 0]
    if not len(linked):
        return
    chain = firsts = register.recall(pd.Index(track["reposted_as"][linked]))
    track["reposted_as"][linked] = 0
    while len(chain):
        track["car"][chain], track["car_first_seen"][chain] = (
            track["key"][firsts],
            track["first_seen"][firsts],
        )
        copied = register.index[chain].get_indexer(pd.Index(track["copy_of"]))
        following = np.flatnonzero((copied >= 0) & register.is_open)
        _adopt(register, following, chain[copied[following]])
        goes_on = track["reposted_as"][chain] != 0
        chain, firsts = register.recall(pd.Index(track["reposted_as"][chain[goes_on]])), firsts[goes_on]


def link_copies(register: Register) -> np.ndarray:
    """Join the live adverts that offer one car, and return the rows of those that were joined."""
    track = register.track
    rows = np.flatnonzero(track["status"] == Status.LIVE.value)
    live = register.cars(rows, copies.KIND, price=track["price"][rows])
    places, group = copies.candidates(live)
    if not len(rows := rows[places]):
        return rows
    groups = pd.Series(group, rows)
    adverts = register.cars(rows, ["mileage", *copies.COLUMNS], price=track["price"][rows])
    rows = rows[copies.are_one_car(adverts, groups)]
    # On most days, each group is known to be one car already.
    group = groups[rows].to_numpy()
    if len(set(zip(group, track["car"][rows], strict=True))) == len(set(group)):
        return rows[:0]
    members = pd.DataFrame({name: track[name][rows] for name in ("car_first_seen", "car", "key")}, rows)
    # Earlier adverts may be out of reach, so one that has any keeps its car, and the others join it.
    members["is_alone"] = (members["car"] == members["key"]) & ~members["car"].duplicated(keep=False)
    members["is_alone"] &= ~members["key"].isin(track["car"][register.is_open & (track["copy_of"] != 0)])
    members = members.assign(row=rows, group=groups).sort_values(["is_alone", "car_first_seen", "key"])
    leader = members.groupby("group")["row"].transform("first")
    joins = members["is_alone"] & (members["row"] != leader)
    joining, leading = members["row"][joins].to_numpy(), leader[joins].to_numpy()
    track["copy_of"][joining] = register.index[leading]
    _adopt(register, joining, leading)
    return joining


def part_copies(register: Register) -> None:
    """An open copy that comes to contradict the advert beside which it stands is a car of its own."""
    track, is_open = register.track, register.is_open
    rows = np.flatnonzero(is_open & (track["copy_of"] != 0) & (track["reposted_as"] == 0))
    leaders = register.index.get_indexer(pd.Index(track["copy_of"][rows]))
    rows, leaders = (each[(leaders >= 0) & is_open[leaders]] for each in (rows, leaders))
    if len(rows):
        cars = register.cars(np.concatenate([rows, leaders]), ["year", *same_car.FIXED_DETAILS])
        codes = same_car.detail_codes(cars) | {"year": numbers(cars, "year")}
        halves = take(codes, slice(len(rows))), take(codes, slice(len(rows), None))
        rows = rows[same_car.compare(*halves, ["year", *same_car.FIXED_DETAILS])[1]]
        track["car"][rows], track["car_first_seen"][rows] = track["key"][rows], track["first_seen"][rows]
        register.blank(rows, "copy_of")


def mark_doubles(register: Register) -> None:
    """Of a car's open adverts, the cheapest live one stands for it, and the others are doubles."""
    track, is_open = register.track, register.is_open
    track["is_double"][is_open] = False
    linked = is_open & ((track["copy_of"] != 0) | (track["car_first_seen"] < track["first_seen"]))
    if not linked.any():
        return
    rows = np.flatnonzero(is_open & pd.Index(track["car"], dtype=object).isin(track["car"][linked]))
    ranks = {name: pd.factorize(track[name][rows], sort=True)[0] for name in ("car", "status", "key")}
    newest = -track["last_seen"][rows].astype(np.int64)
    order = np.lexsort(
        [ranks["key"], track["first_seen"][rows], track["price"][rows], newest, ranks["status"]]
    )
    track["is_double"][rows[order]] = pd.Index(ranks["car"][order]).duplicated()


def _adopt(register: Register, rows: np.ndarray, of: np.ndarray) -> None:
    for name in ("car", "car_first_seen"):
        register.track[name][rows] = register.track[name][of]
