"""Finds the adverts in a page's embedded data: the list whose records look most like cars on offer."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from forecourt.sources import urls
from forecourt.sources.any_site.cells import Cell, Entry
from forecourt.sources.any_site.figures import figures_in
from forecourt.sources.any_site.outline import KINDS
from forecourt.sources.any_site.state import inner_data
from forecourt.sources.any_site.titles import LONGEST_TITLE, make_in
from forecourt.sources.any_site.words import field_named, fields_hinted, meanings
from forecourt.sources.document import MAX_JSON_DEPTH
from forecourt.sources.layout import FIGURES
from forecourt.sources.values import count, text

_RECORD_DEPTH = 6
_MOST_CELLS = 400
_LONGEST_INNER_LIST = 60
# The records of a list that are looked at before the rest are read.
_SAMPLE = 8
_SIGNS_OF_A_CAR = 3
# In order. `{"key": "mileage", "value": 5}` is read as `{"mileage": 5}`.
_PAIR_KEYS = ("key", "name", "code", "slug", "type", "id", "label", "title")
_PAIR_VALUE = re.compile(r"(?i)value|^text$|^data$")
_CONTAINERS = (dict, list)


@dataclass
class RecordList:
    entries: list[Entry]
    # What the data beside it says that the whole search holds.
    total: int | None = None
    is_suggested: bool = False


@dataclass
class _Found:
    records: list[dict[str, Any]] = field(default_factory=list)
    holders: tuple[dict[str, Any], ...] = ()


def record_lists(blocks: Iterable[Any], base: str) -> list[RecordList]:
    """Records that stand at the same path of keys are one list, even if each is in a block of its own."""
    found: dict[tuple[str, ...], _Found] = defaultdict(_Found)
    named: dict[str, Any] = {}
    seen: set[int] = set()
    kept = list(blocks)
    for block in list(kept):
        _collect(block, (), (), found, named, seen, kept)
    lists = []
    for path, of_path in found.items():
        step = max(len(of_path.records) // _SAMPLE, 1)
        sample = [_entry(record, named, base) for record in of_path.records[::step][:_SAMPLE]]
        if 2 * sum(_signs(entry) >= _SIGNS_OF_A_CAR for entry in sample) >= len(sample):
            entries = [
                entry for record in of_path.records if _signs(entry := _entry(record, named, base)) > 1
            ]
            is_suggested = "suggested" in meanings("part", " ".join(path))
            lists.append(RecordList(entries, _total(of_path.holders, len(entries)), is_suggested))
    return lists


def _collect(
    data: Any,
    path: tuple[str, ...],
    holders: tuple[dict[str, Any], ...],
    found: dict[tuple[str, ...], _Found],
    named: dict[str, Any],
    seen: set[int],
    kept: list[Any],
) -> None:
    if isinstance(data, str):
        # Kept alive, so that no later value gets its id.
        kept.append(data := inner_data(data))
    if not isinstance(data, _CONTAINERS) or id(data) in seen or len(path) > MAX_JSON_DEPTH:
        return
    seen.add(id(data))
    if isinstance(data, list):
        for value in data:
            _collect(value, (*path, ""), holders, found, named, seen, kept)
        return
    if len(data) > 1:
        found[path].records.append(data)
        found[path].holders = holders
    for key, value in data.items():
        # A cache keeps its records by name, such as "Advert:17", and refers to them by it.
        is_name = any(map(str.isdigit, key)) and isinstance(value, dict)
        if is_name:
            named[key] = value
        if isinstance(value, _CONTAINERS) or (isinstance(value, str) and value[:1] in "[{%"):
            step = re.split(r"[:(\d]", key)[0] if is_name and ":" in key else "" if is_name else key
            _collect(value, (*path, step), (*holders[-2:], data), found, named, seen, kept)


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
            count(value) for part in beside for key, value in part.items() if "total" in meanings("key", key)
        ]
        if (total := max(filter(None, totals), default=0)) >= at_least:
            return total
    return None


def _entry(record: dict[str, Any], named: dict[str, Any], base: str) -> Entry:
    entry, links, ids = Entry(), [], []
    for path, value in _flattened(record, named):
        label = next((key for key in reversed(path) if "wrapper" not in meanings("key", key)), path[-1])
        above = " ".join(path[: path.index(label)])
        if value.startswith(("http", "/")):
            if "address" in meanings("key", label) and not meanings("address", " ".join(path)):
                links.append((len(path), urls.absolute(value, base)))
        elif field_named(label) == "id" and "seller" not in meanings("part", above):
            ids.append((len(path), label.lower() != "id", value))
        elif written := text(value):
            # A bare `name` or `title` at the top of a record is its headline.
            label = (
                path[-1]
                if path[-1] in ("title", "name") and not field_named(label) and len(path) <= 2
                else label
            )
            entry.cells.append(Cell(".".join(path), written, label, names=above, is_shown=False))
    entry.url = min(
        ((depth, url) for depth, url in links if url), key=lambda link: link[0], default=(0, None)
    )[1]
    entry.id = text(min(ids, default=(0, 0, None))[2])
    return entry


def _flattened(record: dict[str, Any], named: dict[str, Any]) -> Iterator[tuple[tuple[str, ...], str]]:
    """Its values from the top down, so that the limit cuts off only the deepest."""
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
    """With two decimals at most, so that 1.598 is never taken for thousands."""
    return (
        f"{number:.2f}".removesuffix(".00")
        if abs(number) < 1e18 and number != int(number)
        else str(int(number))
        if abs(number) < 1e30
        else ""
    )


def _parts(path: tuple[str, ...], value: Any) -> list[tuple[tuple[str, ...], Any]]:
    if isinstance(value, dict):
        return [((*path, key[:60]), part) for key, part in value.items() if not key.startswith("__")]
    parts = []
    for part in value[:_LONGEST_INNER_LIST]:
        if isinstance(part, dict) and (name := _pair_name(part)):
            stated = [held for key, held in part.items() if _PAIR_VALUE.search(key) or key == "unit"]
            # Words for people come before a site's codes.
            parts += [
                ((*path, name), held) for held in sorted(stated, key=lambda held: str(held)[:40].islower())
            ]
        elif not isinstance(part, dict) or len(value) <= 3:
            parts.append((path, part))
    return parts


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
