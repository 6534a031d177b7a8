"""Plots as shapes in percent of their frame, for `templates/chart.html` to draw as SVG.

Percentages let a plot fill any width while its text and dots keep their size.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from forecourt.liquidity.days import dates_of
from forecourt_app.web import formats

# An axis has about this many ticks, which is what fits across a phone.
MOST_TICKS = 5
# The least gap between two lines' labels: one line of text, in percent of the chart's height.
LABEL_GAP = 7.5
_DAY_STEPS = (1, 2, 7, 14, 21, 28)


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]
    title: str = ""

    def place(self, value: float, downwards: bool = False) -> float:
        share = float(value - self.low) / float(self.high - self.low)
        return round(100 * (1 - share if downwards else share), 2)


def number_axis(
    values: Any, title: str = "", label: Callable[[float], str] = formats.short, least_step: float = 0
) -> Axis:
    """Return an axis that holds all the values, and begins and ends on a round number."""
    figures = np.asarray(values, float)
    low, high = np.nanmin(figures), np.nanmax(figures)
    if low == high:
        low, high = max(low - 0.05 * low - 1, min(low, 0)), high + 0.05 * high + 1
    rough = max((high - low) / MOST_TICKS, least_step)
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * size for size in (1, 2, 5, 10) if power * size >= rough)
    ticks = step * np.arange(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)
    labels = [label(tick) for tick in ticks]
    if len(set(labels)) < len(labels):
        labels = [formats.figure(tick) for tick in ticks]
    return Axis(ticks[0], ticks[-1], list(zip(ticks, labels, strict=True)), title)


def date_axis(days: Any, margin: float = 0) -> Axis:
    """Return an axis for day numbers. A long span gets its ticks on the first days of months."""
    first, last = int(np.min(days)), int(np.max(days))
    step = next((step for step in _DAY_STEPS if (last - first) / step < MOST_TICKS), None)
    dates = pd.DatetimeIndex(dates_of(np.arange(first, last + 1)))
    if step:
        ticks = [(first + at, formats.day(dates[at], year=False)) for at in range(len(dates))[::-step]]
    else:
        months = np.flatnonzero(dates.day == 1)
        ticks = [(first + at, f"{dates[at]:%b %Y}") for at in months[:: math.ceil(len(months) / 4)]]
    return Axis(first - margin, max(last, first + (not margin)) + margin, ticks)


@dataclass
class Chart:
    # What a screen reader says in its place.
    summary: str
    x: Axis
    y: Axis
    # Whether the lines are named in a key below, where their names are long or their ends crowd together.
    keyed: bool = False
    paths: list[dict[str, Any]] = field(default_factory=list)
    dots: list[dict[str, Any]] = field(default_factory=list)
    bars: list[dict[str, Any]] = field(default_factory=list)
    _labels: list[dict[str, Any]] = field(default_factory=list)

    def line(self, xs: Any, ys: Any, style: str, label: str = "", steps: bool = False) -> None:
        """Draw a line, with gaps at unknown values. Its label stands beside the frame, level with its end."""
        points, moves = self._points(xs, ys), []
        for (_, before), (x, y) in zip([(0, np.nan), *points], points, strict=False):
            if not math.isnan(y):
                moves.append(f"M{x},{y}h0" if math.isnan(before) else f"H{x}V{y}" if steps else f"L{x},{y}")
        self.paths.append({"d": "".join(moves), "style": f"line {style}"})
        if label and moves:
            end = next(y for _, y in reversed(points) if not math.isnan(y))
            self._labels.append({"y": end, "text": label, "style": style})

    def band(self, xs: Any, lows: Any, highs: Any, style: str) -> None:
        outline = self._points(xs, lows) + self._points(xs, highs)[::-1]
        self.paths.append({"d": f"M{'L'.join(f'{x},{y}' for x, y in outline)}Z", "style": f"band {style}"})

    def dot(self, x: float, y: float, style: str, title: str, text: str = "", link: str = "") -> None:
        left, top = self.x.place(x), self.y.place(y, downwards=True)
        self.dots.append({"x": left, "y": top, "style": style, "title": title, "text": text, "link": link})

    def bar(self, x: float, y: float, style: str, title: str) -> None:
        (left, top), (right, _) = self._points([x - 0.4, x + 0.4], [y, y])
        # A bar of zero keeps a little height, so that it can be seen.
        top = min(top, 98)
        shape = {"x": left, "y": top, "width": round(right - left, 2), "height": round(100 - top, 2)}
        self.bars.append(shape | {"style": style, "title": title})

    @property
    def labels(self) -> list[dict[str, Any]]:
        """The lines' labels, moved apart where they would overlap."""
        if self.keyed:
            return self._labels
        labels = sorted(self._labels, key=lambda label: label["y"])
        gaps = LABEL_GAP * np.arange(len(labels))
        wanted = np.array([label["y"] for label in labels]) - gaps
        spread = np.minimum(np.maximum.accumulate(wanted), 100 - gaps.max(initial=0)) + gaps
        return [label | {"y": y} for label, y in zip(labels, spread.round(2), strict=True)]

    def _points(self, xs: Iterable[float], ys: Iterable[float]) -> list[tuple[float, float]]:
        return [(self.x.place(x), self.y.place(y, downwards=True)) for x, y in zip(xs, ys, strict=True)]
