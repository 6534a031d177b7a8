"""Which listing each sighting is. An id is believed only while it keeps naming one car."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecourt.history import same_car
from forecourt.history.register import Register
from forecourt.history.sightings import Day, fingerprints
from forecourt.listings.arrays import combine, hashes, numbers, objects, runs, take
from forecourt.listings.frames import arrays_of

# Of more listings under one id, only those of a sighting's model and year are compared with it.
MOST_NAMESAKES = 20
# Fewer ids say nothing about a whole snapshot's numbering.
FEWEST_TO_JUDGE = 3
_COMPARED = [*same_car.ID_FACTS, *same_car.HEADINGS]


@dataclass(frozen=True)
class Naming:
    # The day's sightings with their `row` in the register, or -1; `nearest`, the likeliest listing with
    # its id, name and year, even if that is another car; and `advert`, shared by one car's rows under an id.
    sightings: pd.DataFrame
    # The descriptions that no listing has yet, by digest.
    fresh: pd.DataFrame


def name_sightings(day: Day, register: Register) -> Naming:
    sightings = day.sightings.reset_index(drop=True)
    register.recall_named(pd.Index(sightings["listing"][_described_by(register, sightings) < 0].unique()))
    rows = _described_by(register, sightings)
    strange = sightings[rows < 0].sort_values("price", ascending=False).drop_duplicates("digest")
    fresh = day.describe(strange["digest"].to_numpy())
    if strange["listing"].is_unique and not strange["listing"].isin(register.track["named"]).any():
        advert = sightings["digest"].where(rows < 0, 0)
        return Naming(sightings.assign(advert=advert, row=rows, nearest=rows), fresh)

    told = {"named": strange["listing"].array, "price": strange["price"].array}
    cars = pd.DataFrame(arrays_of(fresh, _COMPARED) | told, fresh.index)
    cars["advert"] = _adverts(cars)
    pairs = _pairs(cars, register)
    # Where the listing has a row of its own today, or most of a snapshot's ids have other cars, or an id has
    # had several, a resemblance may be chance.
    is_taken = pairs["row"].isin(rows) | pairs["digest"].isin(
        _in_other_numbering(day, sightings, rows, pairs)
    )
    is_shared = is_taken | _varies(pairs, "row") | _varies(pairs, "advert")
    # An advert that stayed up with its name and year has been corrected, however much else changed. One
    # that keeps its title or address may also correct its year, and one thing besides.
    is_recognised = ~pairs["other_kind"] | (
        pairs["same_heading"] & ~pairs["other_name"] & (pairs["contradictions"] <= 2)
    )
    may_be_reused = ~is_recognised | is_shared | (register.track["absences"][pairs["row"]] > 0)
    is_other = (pairs["is_other"] & may_be_reused) | (is_shared & pairs["not_driven"])
    same = pairs[~is_other & ~(is_taken & pairs["other_reading"])]
    same = same[same["advert"] == same.groupby("row")["advert"].transform("first")]

    advert = sightings["digest"].map(cars["advert"].astype("Int64")).fillna(0).astype("int64")
    named = {
        name: np.where(rows >= 0, rows, advert.map(found.groupby("advert")["row"].first()).fillna(-1))
        for name, found in (("row", same), ("nearest", pairs[~pairs["other_kind"]]))
    }
    return Naming(sightings.assign(advert=advert, **{n: v.astype(int) for n, v in named.items()}), fresh)


def with_listings(register: Register, sightings: pd.DataFrame, fresh: pd.DataFrame) -> pd.DataFrame:
    """The sightings, each with the `row` and the number of its `listing`. Unknown cars get a new one."""
    rows, is_new = sightings["row"].to_numpy(copy=True), sightings["row"] < 0
    if is_new.any():
        rows[is_new] = sightings["advert"][is_new].map(_open_listings(register, sightings[is_new], fresh))
    return sightings.assign(row=rows, listing=register.index[rows])


def _open_listings(register: Register, sightings: pd.DataFrame, fresh: pd.DataFrame) -> pd.Series:
    """The row of a new listing for each `advert`."""
    by_digest = np.argsort(sightings["digest"].to_numpy())
    firsts = by_digest[~sightings["advert"].take(by_digest).duplicated()]
    advert, digest, named = (sightings[name].to_numpy()[firsts] for name in ("advert", "digest", "listing"))
    plain = np.asarray(fresh["site"].array + ":" + fresh["id"].array)[fresh.index.get_indexer(digest)]
    ids, had = pd.Series(named).groupby(named), np.sort(register.track["named"])
    place = ids.cumcount().to_numpy() + 1 + np.searchsorted(had, named, "right") - np.searchsorted(had, named)
    step, rows = ids.transform("size").to_numpy(), np.full(len(firsts), -1)
    # A key stays with its listing through a renumbering, so one that looks free may be taken.
    while len(left := np.flatnonzero(rows < 0)):
        tried = objects([plain[n] if place[n] == 1 else f"{plain[n]}~{place[n]}" for n in left.tolist()])
        listings = pd.Index(fingerprints(tried))
        register.recall(listings[place[left] > 1])
        is_free = register.index.get_indexer(listings) < 0
        rows[left[is_free]] = added = register.add(listings[is_free])
        register.track["key"][added], register.track["named"][added] = tried[is_free], named[left[is_free]]
        place += step
    return pd.Series(rows, advert)


def _described_by(register: Register, sightings: pd.DataFrame) -> np.ndarray:
    """A digest covers the site and the id, so no two listings have the same."""
    return pd.Index(register.track["digest"]).get_indexer(pd.Index(sightings["digest"]))


def _adverts(cars: pd.DataFrame) -> pd.Series:
    """For each description, the digest of the first that has its id and may be its car."""
    adverts = pd.Series(cars.index, cars.index)
    shared = cars[cars["named"].duplicated(keep=False)].sort_index()
    if len(shared):
        # In this order a car's rows are neighbours, so that no id costs more than its rows.
        shared = shared.sort_values(["named", "mileage", "year", "make", "model"], kind="stable")
        gaps = same_car.id_evidence(shared[:-1], shared[1:])
        begins = np.append(True, (np.diff(shared["named"]) != 0) | gaps["is_other"] | gaps["other_reading"])
        adverts[shared.index] = shared.index[begins][np.cumsum(begins) - 1]
    return adverts


def _pairs(cars: pd.DataFrame, register: Register) -> pd.DataFrame:
    """Each description beside each listing that has its id, the likeliest first."""
    track = register.track
    rows = np.flatnonzero(pd.Index(track["named"]).isin(cars["named"]))
    # Each id's listings, the latest first.
    rows = rows[
        np.lexsort([pd.factorize(track["key"][rows], sort=True)[0], -track["last_seen"][rows].astype(int)])
    ]
    known, named = (
        register.cars(rows, _COMPARED, price=track["known_price"][rows]),
        track["named"][rows],
    )
    # The block is 0 but for a crowded id.
    ids, counts = np.unique(named, return_counts=True)
    ours, theirs = (
        combine(names.astype(np.uint64), 1 + _kinds(some) * np.isin(names, ids[counts > MOST_NAMESAKES]))
        for some, names in ((cars, cars["named"].to_numpy()), (known, named))
    )
    order = np.argsort(theirs, kind="stable")
    start, end = (np.searchsorted(theirs[order], ours, side) for side in ("left", "right"))
    found, new = runs(start, np.minimum(end - start, MOST_NAMESAKES))
    old = order[found]
    before, after = known.take(old), cars.take(new)
    pairs = same_car.id_evidence(before, after) | {"same_heading": same_car.share_a_heading(before, after)}
    pairs |= {name: cars[name].to_numpy()[new] for name in ("advert", "named")}
    pairs |= {"digest": cars.index.to_numpy()[new], "row": rows[old]}
    return pd.DataFrame(
        take(pairs, np.lexsort([pairs["digest"], old, pairs["mileage_gap"], pairs["contradictions"]]))
    )


def _varies(pairs: pd.DataFrame, name: str) -> np.ndarray:
    """Whether the pairs of each one's id differ in that column."""
    return same_car.count_distinct(pd.factorize(pairs["named"])[0], pd.factorize(pairs[name])[0]) > 1


def _kinds(cars: pd.DataFrame) -> np.ndarray:
    return hashes(cars, "model") + np.nan_to_num(numbers(cars, "year")).astype(np.uint64)


def _in_other_numbering(
    day: Day, sightings: pd.DataFrame, rows: np.ndarray, pairs: pd.DataFrame
) -> pd.Series:
    """The digests of the snapshots in which most known ids have cars that differ in more than one thing."""
    least = sightings["digest"].map(pairs.groupby("digest")["contradictions"].min()).mask(rows >= 0, 0)
    by_look = (least > 1).astype(float).where(least.notna()).groupby(sightings["look"])
    is_other = (by_look.transform("mean") > 0.5) & (by_look.transform("sum") >= FEWEST_TO_JUDGE)
    accepted = [number for number, look in day.looks.items() if look.accepted]
    return sightings["digest"][is_other & ~sightings["look"].isin(accepted)]
