"""A page as the lines of text that it shows, each in the boxes that hold it."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

from selectolax.lexbor import LexborNode

from forecourt.listings.titles import make_in
from forecourt.sources.any_site import limits
from forecourt.sources.any_site.figures import LONGEST_LINE, Kind, figures_in, is_sign
from forecourt.sources.document import Document
from forecourt.sources.values import text

_NOT_SHOWN = {
    "script",
    "style",
    "svg",
    "select",
    "datalist",
    "textarea",
    "template",
    "head",
    "iframe",
    "-comment",
}
_FOOTNOTE = re.compile(r"[\d*,) ]{1,4}")
_RAISED_DIGITS = re.compile("[¹²³⁰⁴-⁹]+(?<![mM][²³])")
_BARE_NUMBER = re.compile(r"\d[\d .,'’]*(?:[-–]|[kK])?")
_NUMBER_START = re.compile(rf"[^\w\s]? ?{_BARE_NUMBER.pattern}")
_GROUP = re.compile(r"\d{3}(?: ?[^\w\s])?")
_LONG_NUMBER = re.compile(r"\d{4}")
_INLINE = ("span", "b", "strong", "em", "i", "small", "font")
_LINES_OF_A_NUMBER = 4
_REST_OF_NUMBER = re.compile(r"[.,]\d{1,3}(?!\d)")
_DIGIT = re.compile(r"\d")
_LINE_END = re.compile(r"[\n\r\t]|(?<=[a-z\d]{3})[.!] (?=[A-Z])")
_GLUE = re.compile(
    r"(?<=[a-z]{2})(?=[A-Z][a-z]{2})|(?<=[a-z]{3})(?=\d)|(?<=\d [kK][mM])(?=\d{4})| and (?=[a-z])"
    r"|(?<=^(?:19|20)\d\d)(?=\d{1,3}[,. ]\d{3}\b)"
)
_HIDDEN = re.compile(r"display: ?none")
HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
# The four facts that mark some lines as describing a car.
SIGNS = ("price", "year", "mileage", "make")
KINDS = {"price": Kind.MONEY, "year": Kind.YEAR, "mileage": Kind.DISTANCE}


@dataclass(eq=False, slots=True)
class Box:
    """An element, and the stretch of the page's lines and boxes that lie in it."""

    tag: str
    attributes: dict[str, str | None]
    parent: "Box | None"
    depth: int
    # Its lines are `Outline.lines[start:end]`. `number` is its index in `Outline.boxes`, and `last_number` is
    # that of its last descendant.
    start: int
    number: int
    end: int = 0
    last_number: int = 0
    # Its index among its siblings, which for a table's cell is its column.
    column: int = 0

    @property
    def classes(self) -> str:
        return self.attributes.get("class") or ""

    @property
    def is_hidden(self) -> bool:
        return "hidden" in self.attributes or bool(_HIDDEN.search(self.attributes.get("style") or ""))

    @property
    def look(self) -> tuple[str, str, int]:
        """A key that is the same for all the cards of a list.

        It uses only the first class, since later ones may hold an advert's number or its rank.
        """
        return self.tag, self.classes.strip().partition(" ")[0], self.depth

    def holds(self, other: "Box") -> bool:
        return self.number <= other.number <= self.last_number

    def lineage(self) -> list["Box"]:
        """Return this box and then each box around it, from the inside out."""
        line = [self]
        while parent := line[-1].parent:
            line.append(parent)
        return line


@dataclass(slots=True)
class Line:
    text: str
    box: Box


@dataclass
class Outline:
    lines: list[Line] = field(default_factory=list)
    boxes: list[Box] = field(default_factory=list)

    def signs(self, start: int, end: int) -> set[str]:
        """Which of SIGNS the lines show."""
        return {sign for sign, counts in self._counts.items() if counts[end] > counts[start]}

    def count(self, sign: str, start: int, end: int) -> int:
        """Return how many lines from `start` up to `end` show this one of SIGNS."""
        return self._counts[sign][end] - self._counts[sign][start]

    def within(self, box: Box) -> list[Box]:
        return self.boxes[box.number : box.last_number + 1]

    @cached_property
    def _counts(self) -> dict[str, list[int]]:
        by_text = {written: _signs(written) for written in {line.text for line in self.lines}}
        shown = [by_text[line.text] for line in self.lines]
        return {sign: [0, *accumulate(sign in signs for signs in shown)] for sign in SIGNS}


def _signs(line: str) -> set[str]:
    kinds = (
        {figure.kind for figure in figures_in(line) if not figure.is_horsepower}
        if _DIGIT.search(line)
        else ()
    )
    return {sign for sign, kind in KINDS.items() if kind in kinds} | ({"make"} if make_in(line) else set())


def shared_box(one: Box, other: Box) -> Box:
    """Return the innermost box that holds both."""
    while one.parent and not one.holds(other):
        one = one.parent
    return one


def outline_of(document: Document) -> Outline:
    """Build a page's outline. Pasted plain text becomes lines in a single box."""
    outline = Outline()
    if document.is_plain_text:
        limits.refuse_past(limits.LINES, document.text.count("\n") + document.text.count("\t"), "lines")
        page = Box("body", {}, None, 0, 0, 0)
        written = (_tidied(part) for part in _LINE_END.split(document.text))
        outline.lines, outline.boxes = (
            [Line(part, page) for line in written if line for part in _unglued(line)],
            [page],
        )
        page.end = len(outline.lines)
    elif body := document.tree.body:
        _walk(body, None, outline)
    limits.refuse_past(limits.LINES, len(outline.lines), "lines")
    with_figures = {line.text for line in outline.lines if _DIGIT.search(line.text)}
    limits.refuse_past(limits.LINES_WITH_FIGURES, len(with_figures), "lines with figures")
    _join_signs(outline)
    return outline


def _unglued(line: str) -> list[str]:
    """Split items that copying has run together, as in '2010132,062 milesDiesel'."""
    return [line] if make_in(line) or not _DIGIT.search(line) else _GLUE.split(line)


def _tidied(written: str) -> str:
    return text(written if written.isascii() else _RAISED_DIGITS.sub("", written), LONGEST_LINE + 1) or ""


def _walk(node: LexborNode, parent: Box | None, outline: Outline) -> Box:
    lines, boxes = outline.lines, outline.boxes
    box = Box(
        node.tag or "", node.attributes, parent, parent.depth + 1 if parent else 0, len(lines), len(boxes)
    )
    boxes.append(box)
    pieces: list[str] = []
    columns = 0
    for child in node.iter(include_text=True):
        tag = child.tag
        if tag == "-text":
            pieces.append(child.text_content or "")
        elif tag not in _NOT_SHOWN and not (tag == "sup" and _FOOTNOTE.fullmatch(child.text())):
            _add_line(pieces, box, lines)
            _walk(child, box, outline).column = columns
            columns += 1
    _add_line(pieces, box, lines)
    box.end, box.last_number = len(lines), len(boxes) - 1
    return box


def _add_line(pieces: list[str], box: Box, lines: list[Line]) -> None:
    if pieces and not (written := "".join(pieces)).isspace() and (line := _tidied(written)):
        lines.append(Line(line, box))
    pieces.clear()


def _join_signs(outline: Outline) -> None:
    """Joins a number to its sign, where the markup has parted them. The other line is left empty."""
    lines = outline.lines
    for at, line in enumerate(lines):
        if not _NUMBER_START.fullmatch(line.text):
            continue
        last = _join_rest(lines, at)
        if not _BARE_NUMBER.fullmatch(line.text):
            continue
        before = lines[at - 1] if at and is_sign(lines[at - 1].text) else None
        after = lines[last + 1] if last + 1 < len(lines) and _ends(line, lines, last + 1) else None
        if before and (not after or _nearness(line, before) > _nearness(line, after)):
            if figures_in(joined := f"{before.text} {line.text}")[:1] and "price" in _signs(joined):
                line.text, before.text = joined, ""
        elif after:
            line.text, after.text = f"{line.text} {after.text}", ""


def _join_rest(lines: list[Line], at: int) -> int:
    """Joins the parts of '12', '.', '950' and of '12', '950 €'. Returns the place of the last."""
    first, last = lines[at], at
    while last + 1 < len(lines) and first.text[-1].isdigit():
        mark = (
            lines[last + 1].text if lines[last + 1].text in (".", ",", "'") and last + 2 < len(lines) else ""
        )
        rest = lines[last + 1 + bool(mark)]
        around = shared_box(first.box, rest.box)
        is_inline = all(line.box is around or line.box.tag in _INLINE for line in (first, rest))
        is_group = (
            is_inline and around.end - around.start <= _LINES_OF_A_NUMBER and _GROUP.fullmatch(rest.text)
        )
        if not (
            _REST_OF_NUMBER.match(mark + rest.text) or (is_group and not _LONG_NUMBER.search(first.text))
        ):
            break
        space = " " if rest.text[0].isdigit() else ""
        first.text += (mark or space) + rest.text
        rest.text = lines[last + 1].text = ""
        last += 1 + bool(mark)
    return last


def _ends(number: Line, lines: list[Line], at: int) -> bool:
    """Whether the line at `at` starts with this number's sign, and not the next one's."""
    written = lines[at].text
    if not is_sign(re.split(r"(?<=\S) ?[/(]| (?=\w{3})", written, maxsplit=1)[0]) or _DIGIT.search(written):
        return False
    following = lines[at + 1] if at + 1 < len(lines) else None
    if following is None or not _DIGIT.match(following.text):
        return True
    ahead, behind = _nearness(lines[at], following), _nearness(lines[at], number)
    return behind > ahead or (behind == ahead and "year" not in _signs(number.text))


def _nearness(one: Line, other: Line) -> int:
    return shared_box(one.box, other.box).depth
