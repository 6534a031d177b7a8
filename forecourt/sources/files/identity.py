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
from forecourt.sources.files.headers import file_words, header_words
from forecourt.sources.urls import parameters

# Ids that recur are real if this share of their sightings shows the same car. Mileages do get corrected.
_SAME_CAR_SHARE = 0.8
# Rising numbers that fill this share of 1..n are row numbers with some rows deleted.
_DENSE_SHARE = 0.5
# A value that more cars than this share is a placeholder. So it is for fewer, if they have addresses.
_MOST_SHARING, _FEW_SHARING = 50, 2
# A column of unknown name is the id only if this share of at least so many rows has a code of its own there.
_ID_SHARE, _FEWEST_IDS = 0.9, 5
_LEAST_RECURRING = 0.2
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
    """An id that a user gave as one."""
    tidied = _tidy(text)
    return _storable(tidied) if tidied else None


def stated_ids(column: Column) -> pd.Series:
    """The column's ids. They are kept only as hashes where they are, or may be, plates, VINs or phones."""
    ids = map_distinct(column.cells, _tidy)
    if column.share(_DIGIT.search) > 0.5:
        ids = ids.mask(ids.isin([text for text in ids.dropna().unique().tolist() if _is_placeholder(text)]))
    names_person = "person" in str(file_words("never_extra").find(header_words(column.header.name)))
    is_unexplained = not (column.chosen or column.header.field == "id" or is_called_a_key(column))
    return map_distinct(ids, _hash if names_person or is_unexplained else _storable)


def url_ids(urls: pd.Series, cars: pd.DataFrame, looks: pd.Series) -> pd.Series:
    """Each address, without the parameters that name no advert: tokens and positions change from day to day.

    `looks` number each row's file and day.
    """
    ids = map_distinct(urls, lambda url: _SESSION_IN_PATH.sub("", url))
    if (has_query := ids.str.contains("?", regex=False)).any():
        ids[has_query] = _without_tokens(ids[has_query], cars, looks)
    return map_distinct(ids, _storable)


def _without_tokens(urls: pd.Series, cars: pd.DataFrame, looks: pd.Series) -> pd.Series:
    """Failing a number, it keeps the parameters that tell more of a day's cars apart, the steadiest first."""
    short = map_distinct(urls, _numbered_address)
    if not (shared := _cars_sharing(short, cars, looks).gt(1).sum()):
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
        if shared and (fewer := _cars_sharing(longer, cars, looks).gt(1).sum()) < shared:
            short, shared = longer, fewer
    return short.where(short.str.contains("?", regex=False), short.str.replace("&", "?", n=1))


def _numbered_address(url: str) -> str:
    """Without its query, but for a parameter that holds the advert's number."""
    bare, number = url.partition("?")[0], numbered_id(url)
    own = [f"?{name}={value}" for name, value in parameters(url) if impersonal(value) == number]
    return bare if numbered_id(bare) == number else bare + "".join(own[:1])


def without_junk(ids: pd.Series, cars: pd.DataFrame, looks: pd.Series, has_other: pd.Series) -> pd.Series:
    """Unknown where one value stands for many of a day's cars, or for a few that have another id.

    History tells the other few apart.
    """
    sharing = _cars_sharing(ids, cars, looks)
    is_junk = (sharing > _MOST_SHARING) | (has_other & ids.isin(ids[sharing > _FEW_SHARING].unique()))
    return ids.mask(is_junk)


def _cars_sharing(ids: pd.Series, cars: pd.DataFrame, looks: pd.Series) -> pd.Series:
    """How many cars have each row's id in its file and day."""
    codes, sharing = pd.Series(ids.array.factorize()[0], ids.index), ids.notna().astype(int)
    in_look = (codes * (looks.max() + 1) + looks[ids.index])[codes >= 0]
    # Most ids come once a day, and need no closer look.
    if len(repeated := in_look[in_look.duplicated(keep=False)]):
        rows = cars[["make", "year", "mileage"]].loc[repeated.index].assign(id=repeated)
        sharing[repeated.index] = (~rows.duplicated()).groupby(repeated).transform("sum")
    return sharing


def behaves_as_id(column: Column, cars: pd.DataFrame, looks: pd.Series, days: pd.Series) -> bool:
    """Whether a column, of whatever name, gives each car a code of its own and keeps it from day to day."""
    ids, kind = (
        column.cells[cars.index],
        str(file_words("never_extra").find(header_words(column.header.name))),
    )
    if ids.count() < max(_FEWEST_IDS, _ID_SHARE * len(ids)) or "price" in kind or "person" in kind:
        return False
    if column.share(lambda text: _CODE.fullmatch(text) and not _may_be_personal(text)) < _ID_SHARE:
        return False
    if (_cars_sharing(ids, cars, looks) == 1).mean() < _ID_SHARE:
        return False
    if days.nunique() > 1 and ids.duplicated().mean() >= _LEAST_RECURRING:
        return _same_car_share(ids, cars) >= _SAME_CAR_SHARE
    # One day shows no behaviour. Counts and measures are numbers too, but shorter and of many lengths.
    is_code = column.share(lambda text: len(text) >= _SHORTEST_SERIAL or not text.isdigit()) >= _ID_SHARE
    return days.nunique() == 1 and (is_called_a_key(column) or (is_code and column.share(_is_figure) < 0.5))


def is_called_a_key(column: Column) -> bool:
    return not _KEY_WORDS.isdisjoint(header_words(column.header.name).split())


def _is_figure(text: str) -> bool:
    """A quantity with its unit, or a date."""
    return bool(re.fullmatch(r"\d+[^\W\d_]{1,4}\d?|\d+[-/]\d+", text) or read_date(text))


def _may_be_personal(text: str) -> bool:
    """A VIN, a plate or a phone number. Other long numbers may be anything."""
    return (text.startswith("0") or not text.isdigit()) and mask_contacts(text) != text


def _storable(text: str) -> str:
    if has_vin(text):
        # Stored ids rest on this hash, which is not that of a page's ids.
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
