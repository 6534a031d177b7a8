"""Finds the adverts in a page's embedded data: the list whose records look most like cars on offer."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from forecourt.listings.titles import LONGEST_TITLE, make_in
from forecourt.sources import urls
from forecourt.sources.any_site import limits
from forecourt.sources.any_site.cells import Cell, Entry
from forecourt.sources.any_site.figures import figures_in
from forecourt.sources.any_site.outline import KINDS
from forecourt.sources.any_site.state import inner_data
from forecourt.sources.any_site.words import field_named, fields_hinted, meanings
from forecourt.sources.document import MAX_JSON_DEPTH
from forecourt.sources.layout import FIGURES
from forecourt.sources.values import count, text

_RECORD_DEPTH = 6
_MOST_CELLS = 400
_LONGEST_INNER_LIST = 60
# This many of a list's records are tested for being cars before the rest are read.
_SAMPLE = 8
_SIGNS_OF_A_CAR = 3
# The keys that may name a name-value pair, best first. `{"key": "mileage", "value": 5}` is read as
# `{"mileage": 5}`.
_PAIR_KEYS = ("key", "name", "code", "slug", "type", "id", "label", "title")
_PAIR_VALUE = re.compile(r"(?i)value|^text$|^data$")
_LARGEST_NUMBER = 2**53
_SMALL_NUMBER = re.compile(r"-?\d{1,3}(?:\.\d\d)?")
# Search engines stop counting at these, so such a total is only a floor.
_CAPS = (1_000, 10_000)
_CONTAINERS = (dict, list)


@dataclass
class RecordList:
    entries: list[Entry]
    # The size of the whole search, according to the data beside the list.
    total: int | None = None
    is_suggested: bool = False


@dataclass
class _Found:
    records: list[dict[str, Any]] = field(default_factory=list)
    # The records around the list, in which its total may stand.
    holders: tuple[dict[str, Any], ...] = ()


def record_lists(blocks: Iterable[Any], base: str) -> list[RecordList]:
    """Return the lists in the data whose records look like cars.

    Records at the same path of keys form one list, even if each is in a block of its own.
    """
    index = _Index()
    for block in blocks:
        index.add(block, (), ())
    lists = []
    for path, found in index.by_path.items():
        step = max(len(found.records) // _SAMPLE, 1)
        sample = [_entry(record, index.named, base) for record in found.records[::step][:_SAMPLE]]
        if 2 * sum(_signs(entry) >= _SIGNS_OF_A_CAR for entry in sample) >= len(sample):
            limits.refuse_past(limits.ADVERTS, len(found.records), "adverts")
            entries = [
                entry for record in found.records if _signs(entry := _entry(record, index.named, base)) > 1
            ]
            is_suggested = "suggested" in meanings("part", " ".join(path))
            lists.append(RecordList(entries, _total(found.holders, len(entries)), is_suggested))
    return lists


class _Index:
    """Every record of a page's data."""

    def __init__(self) -> None:
        self.by_path: dict[tuple[str, ...], _Found] = defaultdict(_Found)
        # A cache keeps its records by a name such as "Advert:17", and refers to them by it.
        self.named: dict[str, Any] = {}
        # The values already visited, by `id`. Each is kept alive so that Python does not reuse its `id`.
        self._seen: dict[int, Any] = {}

    def add(self, data: Any, path: tuple[str, ...], holders: tuple[dict[str, Any], ...]) -> None:
        data = inner_data(data) if isinstance(data, str) else data
        if not isinstance(data, _CONTAINERS) or id(data) in self._seen or len(path) > MAX_JSON_DEPTH:
            return
        self._seen[id(data)] = data
        if isinstance(data, list):
            for value in data:
                self.add(value, (*path, ""), holders)
            return
        if len(data) > 1:
            self.by_path[path].records.append(data)
            self.by_path[path].holders = holders
        for key, value in data.items():
            if isinstance(value, dict) and any(map(str.isdigit, key)):
                self.named[key] = value
                self.add(value, (*path, key.partition(":")[0] if ":" in key else ""), (*holders[-2:], data))
            elif isinstance(value, (*_CONTAINERS, str)):
                self.add(value, (*path, key), (*holders[-2:], data))


def _total(holders: tuple[dict[str, Any], ...], at_least: int) -> int | None:
    for holder in reversed(holders):
        beside = [
            holder,
            *(
                value
                for key, value in holder.items()
                if isinstance(value, dict) and re.search("(?i)pag|meta", key)
            ),
        ]
        totals = [
            count(value)
            for part in beside
            for key, value in part.items()
            if "result_count" in meanings("key", key)
        ]
        if (total := max(filter(None, totals), default=0)) >= at_least:
            return None if total in _CAPS else total
    return None


def _entry(record: dict[str, Any], named: dict[str, Any], base: str) -> Entry:
    """Turn a record into an entry. Of several addresses or ids, the least nested is the advert's."""
    entry = Entry()
    ids = []
    for path, value in _flattened(record, named):
        place, label, above = _naming(path)
        if value.startswith(("http", "/")):
            is_own = "address" in meanings("key", label) and not meanings("address", place)
            entry.url = entry.url or (urls.absolute(value, base) if is_own else None)
        elif field_named(label) == "id":
            if "seller" not in meanings("part", above):
                ids.append((len(path), label.lower() != "id", value))
        elif (written := text(value)) and (
            not _SMALL_NUMBER.fullmatch(written) or field_named(label) or fields_hinted(place)
        ):
            entry.cells.append(Cell(place, written, label, names=above, is_shown=False))
    entry.id = text(min(ids)[2]) if ids else None
    return entry


@lru_cache(maxsize=16_384)
def _naming(path: tuple[str, ...]) -> tuple[str, str, str]:
    """A value's place, the key that names it, and the keys above that."""
    label = next((key for key in reversed(path) if "wrapper" not in meanings("key", key)), path[-1])
    above = " ".join(path[: path.index(label)])
    # Near the top of a record, a `name` or a `title` of nothing else is its headline.
    is_headline = path[-1] in ("title", "name") and len(path) <= 2 and not field_named(label)
    is_headline = is_headline and "seller" not in meanings("part", label)
    return ".".join(path), path[-1] if is_headline else label, above


def _flattened(record: dict[str, Any], named: dict[str, Any]) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yield the record's values with their paths, breadth first, so that the limits cut only the deepest."""
    queue: list[tuple[tuple[str, ...], Any]] = [((), record)]
    for path, value in queue:
        if isinstance(value, dict) and isinstance(name := value.get("__ref"), str):
            value = named.get(name)
        if isinstance(value, _CONTAINERS):
            if len(path) < _RECORD_DEPTH and len(queue) < _MOST_CELLS:
                queue += _parts(path, value)[:_MOST_CELLS]
        elif path and type(value) in (str, int, float):
            yield path, value[: urls.MAX_URL_LENGTH] if isinstance(value, str) else _written(value)


def _written(number: float) -> str:
    """Write a number with two decimals at most, so that 1.598 is never read as 1,598."""
    return f"{number:.2f}".removesuffix(".00") if abs(number) < _LARGEST_NUMBER else ""


def _parts(path: tuple[str, ...], value: Any) -> list[tuple[tuple[str, ...], Any]]:
    if isinstance(value, dict):
        return [((*path, _plain_key(key)), part) for key, part in value.items() if not key.startswith("__")]
    parts = []
    for part in value[:_LONGEST_INNER_LIST]:
        if isinstance(part, dict) and (name := _pair_name(part)):
            stated = [held for key, held in part.items() if _PAIR_VALUE.search(key) or key == "unit"]
            # Words for people come before a site's codes.
            parts += [
                ((*path, _plain_key(name)), held)
                for held in sorted(stated, key=lambda held: str(held)[:40].islower())
            ]
        elif not isinstance(part, dict) or len(value) <= 3:
            parts.append((path, part))
    return parts


def _plain_key(key: str) -> str:
    """Replace a key that has a long number with "*". It is an id or a VIN, and differs from car to car."""
    return "*" if re.search(r"\d{4}", key) else key[:60]


def _pair_name(part: dict[str, Any]) -> str | None:
    names = [name[:60] for key in _PAIR_KEYS if isinstance(name := part.get(key), str) and name]
    if not names or not any(map(_PAIR_VALUE.search, part)):
        return None
    return next(filter(field_named, names), names[0])


def _signs(entry: Entry) -> int:
    """How many of price, make, year and mileage it has. Without an address or an id, it is no advert."""
    signs: set[str] = set()
    for cell in entry.cells if entry.url or entry.id else ():
        named = field_named(cell.label)
        signs |= fields_hinted(cell.label) | {field for field in FIGURES if field == named}
        if (named in ("make", "title", "model") or cell.label == "name") and make_in(cell.text):
            signs.add("make")
        kinds = (
            {figure.kind for figure in figures_in(cell.text)} if len(cell.text) <= LONGEST_TITLE else set()
        )
        signs |= {field for field in ("year", "mileage") if KINDS[field] in kinds}
    return len(signs)
