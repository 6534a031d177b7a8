"""Which listing each sighting is. An id is believed only while it keeps naming one car."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecourt.history import same_car
from forecourt.history.register import Register
from forecourt.history.sightings import Day, fingerprints
from forecourt.listings.arrays import hashes, numbers

# Of more listings under one id, only those of a sighting's model and year are compared with it.
MOST_NAMESAKES = 20
# Fewer ids say nothing about a whole snapshot's numbering.
FEWEST_TO_JUDGE = 3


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

    cars = fresh[same_car.ID_FACTS].assign(named=strange["listing"].array, price=strange["price"].array)
    cars = cars.assign(advert=_adverts(cars))
    pairs = _pairs(cars, register)
    # Where the listing has a row of its own today, or most of a snapshot's ids have other cars, or an id has
    # had several, a resemblance may be chance.
    is_taken = pairs["row"].isin(rows) | pairs["digest"].isin(
        _in_other_numbering(day, sightings, rows, pairs)
    )
    is_shared = is_taken | (pairs.groupby("named")[["row", "advert"]].transform("nunique") > 1).any(axis=1)
    # An advert that stayed up, with the same name and year, has been corrected however much else changed.
    may_be_reused = pairs["other_kind"] | is_shared | (register.track["absences"][pairs["row"]] > 0)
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
    firsts = sightings.sort_values("digest").drop_duplicates("advert").set_index("advert")
    cars = fresh[["site", "id"]].loc[firsts["digest"]].set_axis(firsts.index)
    plain, opened = cars["site"] + ":" + cars["id"], []
    place = firsts.groupby("listing").cumcount() + 1
    had = pd.Series(register.track["named"]).value_counts()
    place += firsts["listing"].map(had).fillna(0).astype(int)
    step = firsts.groupby("listing")["listing"].transform("size")
    # A key stays with its listing through a renumbering, so one that looks free may be taken.
    while len(place):
        tried = plain[place.index].where(place == 1, plain[place.index] + "~" + place.astype("str"))
        listings = pd.Index(fingerprints(tried.tolist()))
        register.recall(listings[(place > 1).to_numpy()])
        is_free = register.index.get_indexer(listings) < 0
        rows = register.add(listings[is_free])
        register.track["key"][rows] = tried[is_free].to_numpy(object)
        register.track["named"][rows] = firsts["listing"][place.index[is_free]]
        opened.append(pd.Series(rows, place.index[is_free]))
        place = (place + step[place.index])[~is_free]
    return pd.concat(opened)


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
    known = register.cars(rows, same_car.ID_FACTS).assign(
        row=rows,
        price=track["known_price"][rows],
        **{n: track[n][rows] for n in ("named", "last_seen", "key")},
    )
    cars = cars[cars["named"].isin(known["named"])].reset_index(names="digest")
    known = known.sort_values(["last_seen", "key"], ascending=[False, True], ignore_index=True)
    # The block is 0 but for a crowded id.
    crowded = known["named"][known.groupby("named").cumcount() >= MOST_NAMESAKES]
    ours, theirs = (
        some[["named"]].assign(block=_kinds(some) * some["named"].isin(crowded).to_numpy()).reset_index()
        for some in (cars, known)
    )
    found = ours.merge(theirs.groupby(["named", "block"]).head(MOST_NAMESAKES), on=["named", "block"])
    new, old = cars.take(found["index_x"]), known.take(found["index_y"])
    pairs = same_car.id_evidence(old, new).assign(
        **{name: new[name].array for name in ("digest", "advert", "named")},
        row=old["row"].array,
        recency=old.index,
    )
    return pairs.sort_values(["contradictions", "mileage_gap", "recency", "digest"], ignore_index=True)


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
