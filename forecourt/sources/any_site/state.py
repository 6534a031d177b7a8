"""The data that a page embeds for its scripts. It is read as text: no script is ever run."""

import html
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from forecourt.sources.any_site.outline import Outline
from forecourt.sources.document import Document, read_json

# Shorter data holds no list of cars.
_SHORTEST = 120
# Failed attempts to parse a script may cost this many times its length, which keeps the time linear.
_REREADINGS = 2
_DECODER = json.JSONDecoder(strict=False)
_JSON_START = re.compile(r'(?:\[\s*)?\{\s*"')
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_QUOTED = r"'(?:[^'\\]++|\\.)*+'"
_START = re.compile(rf"""[=(,:]\s*(?:(?=\[\s*\{{|\{{\s*["'\w])|({_STRING}|{_QUOTED}))""", re.S)
_FLIGHT = re.compile(rf"__next_f\.push\(\[1,\s*({_STRING})", re.S)
_FLIGHT_ROW = re.compile(r"(?<![\w\"])[0-9a-f]{1,4}:(?=[\[{])")
_NUXT = re.compile(r"__NUXT__\s*=\s*\(?function\s*\(([\w$,\s]*)\)\s*\{")
_TOKEN = re.compile(rf"{_STRING}|{_QUOTED}|void 0|new \w+\([^()]*\)|![01]|-?\.?\d[\w.+-]*|[\w$]+|\S", re.S)
_CONSTANTS = {"true": "true", "false": "false", "!0": "true", "!1": "false"}
_ANGULAR = {"&q;": '"', "&s;": "'", "&l;": "<", "&g;": ">", "&a;": "&"}
_WRAPPERS = ("Reactive", "ShallowReactive", "Ref", "ShallowRef")


def embedded_data(document: Document, outline: Outline) -> Iterator[Any]:
    """Yield each block of data in the page's scripts and attributes.

    It reads JSON scripts, assigned literals, strings for `JSON.parse`, Next.js streams, and Nuxt 2 and 3.
    """
    if document.is_plain_text:
        yield read_json(document.text)
        return
    flight = []
    for script in document.tree.css("script:not([src])"):
        kind, code = script.attributes.get("type") or "", script.text()
        if "__next_f" in code:
            flight += [_unquoted(piece) for piece in _FLIGHT.findall(code)]
        elif len(code) >= _SHORTEST and "ld+json" not in kind:
            yield from _in_script(
                code, script.attributes.get("id") == "__NUXT_DATA__" or "data-nuxt-data" in script.attributes
            )
    yield from _flight_rows("".join(flight))
    for box in outline.boxes:
        for value in box.attributes.values():
            if value and len(value) >= _SHORTEST and value[0] in "[{":
                yield read_json(value)


def inner_data(text: str) -> Any:
    """Decode JSON that is held in a string, plainly or percent-encoded. Return None for other text."""
    if len(text) < _SHORTEST:
        return None
    return read_json(unquote(text) if text[:3] in ("%7B", "%5B") else text)


def _in_script(code: str, is_flat: bool) -> Iterator[Any]:
    code = code.strip().removeprefix("<!--")
    if code.startswith("{&q"):
        code = html.unescape(re.sub("&[qslga];", lambda mark: _ANGULAR[mark[0]], code))
    if (whole := read_json(code)) is not None:
        yield _unflattened(whole) if is_flat and isinstance(whole, list) else whole
    elif nuxt := _NUXT.search(code):
        yield _nuxt_state(code, nuxt)
    else:
        yield from _assigned(code)


def _assigned(code: str) -> Iterator[Any]:
    """Yield the object and array literals in a script.

    A brace that turns out to open code is searched again for literals inside it, until the allowance is
    spent.
    """
    at, allowance = 0, _REREADINGS * len(code)
    while allowance > 0 and (found := _START.search(code, at)):
        at = found.end()
        if found[1]:
            yield inner_data(_unquoted(found[1])) if len(found[1]) >= _SHORTEST else None
            continue
        if _JSON_START.match(code, at):
            with suppress(ValueError, RecursionError):
                data, at = _DECODER.raw_decode(code, at)
                yield data
                continue
            # A failed decode costs time too, since its error message counts the lines up to this point.
            allowance -= at // 100
        written, end = _as_json(code, at, {})
        if (data := read_json(written)) is None:
            allowance -= end - at
        else:
            at = end
            yield data


def _unquoted(literal: str) -> str:
    body = re.sub(r'\\x([0-9a-fA-F]{2})|\\(\')|(\\.)|(")', _as_json_escape, literal[1:-1], flags=re.S)
    with suppress(ValueError):
        return json.loads(f'"{body}"', strict=False)
    return ""


def _as_json_escape(found: re.Match[str]) -> str:
    return f"\\u00{found[1]}" if found[1] else found[2] or found[3] or '\\"'


def _as_json(code: str, start: int, variables: dict[str, str]) -> tuple[str, int]:
    """The JavaScript literal at `start` spelt as JSON, and where it ends. Empty if it is not plain data."""
    spelt: list[str] = []
    depth, previous = 0, ""
    for found in _TOKEN.finditer(code, start):
        token = found[0]
        # A string that never ends would be searched again from each quote in it.
        if token in "\"'":
            break
        if token == ":" and spelt and previous[0] not in "\"'":
            spelt[-1] = json.dumps(previous)
        elif token in "]}" and previous == ",":
            spelt.pop()
        elif token in "(;=":
            return "", found.end()
        spelt.append(_json_token(token, variables))
        depth, previous = depth + (token in "[{") - (token in "]}"), token
        if depth <= 0:
            return "".join(spelt), found.end()
    return "", len(code)


def _json_token(token: str, variables: dict[str, str]) -> str:
    if token[0] in "\"'" and len(token) > 1:
        return json.dumps(_unquoted(token))
    if token in "[]{},:" or token.lstrip("-.")[:1].isdigit():
        return re.sub(r"^(-?)\.", r"\g<1>0.", token)
    return variables.get(token) or _CONSTANTS.get(token, "null")


def _nuxt_state(code: str, function: re.Match[str]) -> Any:
    """Read Nuxt 2's state. A function returns it, and its arguments stand for the values that repeat."""
    returned = re.compile(r"\breturn\s*(?=\{)").search(code, function.end())
    if returned is None:
        return None
    call = code[_as_json(code, returned.end(), {})[1] :].partition("(")[2].rstrip("); \n")
    given = read_json(_as_json(f"[{re.sub(r'Array[(][0-9]+[)]', 'null', call)}]", 0, {})[0]) or []
    variables = dict(zip(re.findall(r"[\w$]+", function[1]), map(json.dumps, given), strict=False))
    return read_json(_as_json(code, returned.end(), variables)[0])


def _unflattened(table: list[Any]) -> Any:
    """Rebuild Nuxt 3's state, which lists every value once and refers to it by index. It may have cycles."""
    built: list[Any] = [
        {} if isinstance(value, dict) else [] if isinstance(value, list) else value for value in table
    ]

    def at(place: Any) -> Any:
        for _ in _WRAPPERS:
            if type(place) is not int or not 0 <= place < len(table):
                break
            value = table[place]
            if not (isinstance(value, list) and len(value) == 2 and value[0] in _WRAPPERS):
                return built[place]
            place = value[1]
        return None

    for value, made in zip(table, built, strict=True):
        if isinstance(value, dict):
            made.update({key: at(place) for key, place in value.items()})
        elif isinstance(value, list):
            made.extend(map(at, value))
    return at(0)


def _flight_rows(stream: str) -> Iterator[Any]:
    """Yield the numbered rows of JSON in a Next.js stream, once its pieces have been joined."""
    for line in stream.split("\n"):
        if row := _FLIGHT_ROW.search(line):
            yield read_json(line, row.end())
