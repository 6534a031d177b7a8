"""Markdown in which text stays text."""

import re
from collections.abc import Iterable, Sequence


def as_text(text: str) -> str:
    return re.sub(r"([\\`*_~\[\]<>|!#&])", r"\\\1", " ".join(text.split()))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [[as_text(cell) for cell in row] for row in (header, *rows)]
    lines.insert(1, ["---"] * len(header))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
