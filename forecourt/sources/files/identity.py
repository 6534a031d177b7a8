"""Gives each row an id: the file's own if it is real, else the advert's address or a hash of the row."""

import hashlib
import re
from collections import Counter

import numpy as np
import pandas as pd

from forecourt.dictionary import TEXT
from forecourt.listings.arrays import map_distinct
from forecourt.listings.contacts import mask_contacts
from forecourt.listings.dates import read_date
from forecourt.sources.advert_ids import has_vin, impersonal, is_personal, numbered_id, short_hash
from forecourt.sources.files.columns import Column
from forecourt.sources.files.headers import file_words, header_words, names_a_person, names_a_price
from forecourt.sources.urls import parameters

# Ids that recur are real if this share of their sightings shows the same car. Mileages do get corrected.
_SAME_CAR_SHARE = 0.8
# Rising numbers that fill this share of 1..n are row numbers with some rows deleted.
_DENSE_SHARE = 0.5
# A value that more than 50 of a day's cars share is a placeholder. One that more than 2 share gives way to
# the cars' addresses, if they have any.
_MOST_SHARING, _FEW_SHARING = 50, 2
# A column of unknown name can be the id only if 90% of its rows, and at least 5, have a code of their own.
_ID_SHARE, _FEWEST_IDS = 0.9, 5
# If this share of a column's values recur, there are enough to test whether each keeps naming one car.
_LEAST_RECURRING = 0.2
# In a single day's file, a plain number needs this many digits to pass for an id.
_SHORTEST_SERIAL = 7
_MOST_PARAMETERS = 12
_CODE = re.compile(r"(?=.*\d)[\w:#/-]{3,64}")
_DIGIT = re.compile(r"\d")
_KEY_WORDS = {"id", "key", "ref", "reference", "sku", "uid", "pk", "lot"}
_SESSION_IN_PATH = re.compile(r";\w*sess\w*=[^?/]*", re.IGNORECASE)


def _hash(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=10).hexdigest()


def _tidy(text: str) -> str | None:
    # A spreadsheet has rounded a long id away.
    if re.fullmatch(r"\d(?:[.,]\d+)?[eE]\+\d+", text):
        return None
    # arabam's pages put "Kopyalandı" (copied) in front of the number.
    text = re.sub(r"^Kopyaland.\s*|(?<=\d)\.0+$", "", text)
    return re.sub(r"\D", "", text) if re.fullmatch(r"\d{1,3}(?:[,\s]\d{3})+", text) else text


def _is_placeholder(text: str) -> bool:
    """Among numbers, words such as 'In transit' or 'TBA' stand where a car has none yet."""
    return not _DIGIT.search(text) and (" " in text or "no_id" in file_words("cells").find_all(text))


def read_id(text: str) -> str | None:
    """Tidy an id that a user typed into the form in which ids are stored."""
    tidied = _tidy(text)
    return _storable(tidied) if tidied else None


def stated_ids(column: Column) -> pd.Series:
    """The column's ids. They are kept only as hashes where they are, or may be, plates, VINs or phones."""
    ids = map_distinct(column.cells, _tidy)
    if column.share(_DIGIT.search) > 0.5:
        ids = ids.mask(ids.isin([text for text in ids.dropna().unique().tolist() if _is_placeholder(text)]))
    is_unexplained = not (column.chosen or column.header.field == "id" or is_called_a_key(column))
    return map_distinct(ids, _hash if names_a_person(column.header.name) or is_unexplained else _storable)


def url_ids(urls: pd.Series, cars: pd.DataFrame, snapshots: pd.Series) -> pd.Series:
    """Make an id of each advert's address.

    Session tokens and result positions change from day to day, so they are removed. `snapshots` has one
    number for all the rows of the same file and day.
    """
    ids = map_distinct(urls, lambda url: _SESSION_IN_PATH.sub("", url))
    if (has_query := ids.str.contains("?", regex=False)).any():
        ids[has_query] = _without_tokens(ids[has_query], cars, snapshots)
    return map_distinct(ids, _storable)


def _without_tokens(urls: pd.Series, cars: pd.DataFrame, snapshots: pd.Series) -> pd.Series:
    """Cut each address down to what is needed to tell a day's cars apart.

    The advert's number is usually enough. Otherwise parameters are added back one by one, starting with those
    that stay with the same car from day to day.
    """
    short = map_distinct(urls, _numbered_address)
    if not (shared := _cars_sharing(short, cars, snapshots).gt(1).sum()):
        return short
    queries = {url: dict(parameters(url)) for url in urls.unique()}
    usual = Counter(name for query in queries.values() for name in query).most_common(_MOST_PARAMETERS)
    values = {
        name: map_distinct(urls, lambda url, name=name: queries[url].get(name))  # type: ignore[misc]
        for name in sorted(name for name, _ in usual)
    }

    def doubt(name: str) -> tuple[float, bool, float]:
        is_position = pd.to_numeric(values[name], errors="coerce").between(0, len(urls)).all()
        return (
            -round(_same_car_share(values[name], cars.loc[urls.index]), 1),
            is_position,
            values[name].str.len().mean(),
        )

    for name in sorted(values, key=doubt):
        longer = short + (f"&{name}=" + values[name]).fillna("")
        if shared and (fewer := _cars_sharing(longer, cars, snapshots).gt(1).sum()) < shared:
            short, shared = longer, fewer
    return short.where(short.str.contains("?", regex=False), short.str.replace("&", "?", n=1))


def _numbered_address(url: str) -> str:
    """The address without its query, except for a parameter that holds the advert's number."""
    bare, number = url.partition("?")[0], numbered_id(url)
    own = [f"?{name}={value}" for name, value in parameters(url) if impersonal(value) == number]
    return bare if numbered_id(bare) == number else bare + "".join(own[:1])


def without_shared_ids(
    ids: pd.Series, cars: pd.DataFrame, snapshots: pd.Series, has_other: pd.Series
) -> pd.Series:
    """Blank the ids that too many of one day's cars share.

    `has_other` marks the rows that have an address to fall back on. Where a few cars still share an id,
    `history` tells them apart.
    """
    sharing = _cars_sharing(ids, cars, snapshots)
    is_junk = (sharing > _MOST_SHARING) | (has_other & ids.isin(ids[sharing > _FEW_SHARING].unique()))
    return ids.mask(is_junk)


def _cars_sharing(ids: pd.Series, cars: pd.DataFrame, snapshots: pd.Series) -> pd.Series:
    """How many cars have each row's id in its file and day."""
    codes, sharing = pd.Series(ids.array.factorize()[0], ids.index), ids.notna().astype(int)
    in_snapshot = (codes * (snapshots.max() + 1) + snapshots[ids.index])[codes >= 0]
    # Most ids come once a day, and need no closer look.
    if len(repeated := in_snapshot[in_snapshot.duplicated(keep=False)]):
        rows = cars[["make", "year", "mileage"]].loc[repeated.index].assign(id=repeated)
        sharing[repeated.index] = (~rows.duplicated()).groupby(repeated).transform("sum")
    return sharing


def behaves_as_id(column: Column, cars: pd.DataFrame, snapshots: pd.Series, days: pd.Series) -> bool:
    """Whether a column, of whatever name, gives each car a code of its own and keeps it from day to day."""
    ids, name = column.cells[cars.index], column.header.name
    if ids.count() < max(_FEWEST_IDS, _ID_SHARE * len(ids)) or names_a_price(name) or names_a_person(name):
        return False
    if column.share(lambda text: _CODE.fullmatch(text) and not _may_be_personal(text)) < _ID_SHARE:
        return False
    if (_cars_sharing(ids, cars, snapshots) == 1).mean() < _ID_SHARE:
        return False
    if days.nunique() > 1 and ids.duplicated().mean() >= _LEAST_RECURRING:
        return _same_car_share(ids, cars) >= _SAME_CAR_SHARE
    # A single day cannot show whether a code stays with its car, so the code's form must decide. Counts and
    # measures are numbers too, but they are shorter.
    is_code = column.share(lambda text: len(text) >= _SHORTEST_SERIAL or not text.isdigit()) >= _ID_SHARE
    return days.nunique() == 1 and (is_called_a_key(column) or (is_code and column.share(_is_figure) < 0.5))


def is_called_a_key(column: Column) -> bool:
    return not _KEY_WORDS.isdisjoint(header_words(column.header.name).split())


def _is_figure(text: str) -> bool:
    """Whether the text is a quantity with its unit, or a date."""
    return bool(re.fullmatch(r"\d+[^\W\d_]{1,4}\d?|\d+[-/]\d+", text) or read_date(text))


def _may_be_personal(text: str) -> bool:
    """Whether the text looks like a VIN, a plate or a phone number.

    A plain number counts only if it starts with 0, since other long numbers may be anything.
    """
    return (text.startswith("0") or not text.isdigit()) and mask_contacts(text) != text


def _storable(text: str) -> str:
    if has_vin(text):
        # Pages use another hash, but changing this one would change the ids that are already stored.
        return _hash(text)
    return short_hash(text) if is_personal(text) else text


def why_not_ids(
    ids: pd.Series, cars: pd.DataFrame, files: np.ndarray, days: pd.Series, dated: bool
) -> str | None:
    """Why the values cannot be trusted to name one advert each, from day to day and from file to file."""
    codes, distinct = ids.array.factorize()
    rows = pd.DataFrame({"id": codes, "file": files, "day": days})[codes >= 0]
    if (
        len(rows) > 2
        and 2 * len(rows.drop_duplicates()) < len(rows)
        and _same_car_share(ids, cars) < _SAME_CAR_SHARE
    ):
        return "one value stands for many cars"
    # Two dealers' numbers may clash on one day, and history keeps their cars apart.
    later = rows.duplicated("id") & ~rows.duplicated(["id", "day"])
    if (
        later.sum() > 1
        and rows["day"].nunique() > 2
        and _same_car_share(ids, cars, ("make", "year")) < _LEAST_RECURRING
    ):
        return "the same values name other cars on other days"
    if len(rows) < 2 or not pd.Series(distinct).str.fullmatch(r"[0-9]{1,9}").all():
        return None
    numbers = ids.dropna().astype("int64")
    if not any(
        _counts_rows(numbers, groups, dated) for groups in ([rows["file"]], [rows["file"], rows["day"]])
    ):
        return None
    return None if _same_car_share(ids, cars) >= _SAME_CAR_SHARE else "it only numbers the rows"


def _counts_rows(numbers: pd.Series, groups: list[pd.Series], dated: bool) -> bool:
    """Whether most of the numbers merely count the rows of their group: 1, 2, 3 and so on."""
    by_group = numbers.groupby(groups)
    sizes, first, last = by_group.size(), by_group.min(), by_group.max()
    rising = by_group.is_monotonic_increasing & (by_group.nunique() == sizes)
    unbroken = (first <= 1) & (last - first + 1 == sizes)
    # In a dated file, gaps are the cars that have gone.
    counted = rising & (unbroken if dated else unbroken | (sizes >= _DENSE_SHARE * last))
    return 2 * sizes[counted].sum() > len(numbers)


def _same_car_share(
    ids: pd.Series, cars: pd.DataFrame, facts: tuple[str, ...] = ("make", "model", "year", "mileage")
) -> float:
    """Among rows whose id has come before, the share that shows the same car as an earlier one."""
    codes = pd.Series(ids.array.factorize()[0], ids.index)
    again = codes.duplicated() & (codes >= 0)
    same = cars[list(facts)].assign(id=codes).duplicated()
    return float(same[again].mean()) if again.any() else 0.0


def content_ids(cars: pd.DataFrame) -> pd.Series:
    """The same id for rows that say the same, in any file and on any machine."""
    said = pd.Series("", index=cars.index, dtype=TEXT)
    for name in sorted(cars.columns[cars.notna().any()]):
        said = said + map_distinct(cars[name], lambda value, name=name: f"{name}={value}\n").fillna("")  # type: ignore[misc]
    return map_distinct(said, _hash)
