"""The report's kinds of plot. Plotly reads tags in its labels, so every label passes through `_text`."""

import html
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.graph_objects import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#999933")
GUIDE = {"color": "#888888", "dash": "dot", "width": 1}
HEIGHT, ROW_HEIGHT, FRAME_HEIGHT = 380, 22, 110
LONGEST_LABEL = 48
MOST_ROWS = 30
BINS = 60


def bars(title: str, labels: pd.Series, values: pd.Series, axis: str) -> Figure:
    bar = go.Bar(x=values.tolist(), y=list(range(len(labels))), orientation="h", hoverinfo="x")
    return _rows(_figure(title, axis, "", bar), labels)


def intervals(
    title: str, labels: pd.Series, table: pd.DataFrame, value: str, axis: str, guide: float | None = 0
) -> Figure:
    """A dot for each row's `value`, on a line from its `low` to its `high`."""
    reach = {"array": table["high"] - table[value], "arrayminus": table[value] - table["low"], "width": 0}
    dots = go.Scatter(x=table[value], y=list(range(len(table))), error_x=reach, mode="markers", hoverinfo="x")
    figure = _rows(_figure(title, axis, "", dots), labels)
    return figure if guide is None else figure.add_vline(guide, line=GUIDE)


def lines(
    title: str,
    curves: Mapping[str, pd.DataFrame],
    x: tuple[str, str],
    y: tuple[str, str],
    shape: str = "linear",
    dots: bool = False,
) -> Figure:
    """`x` and `y` are a column and its axis's name. A curve with `low` and `high` gets a band."""
    traces = []
    for place, (name, curve) in enumerate(curves.items()):
        shared = {"x": curve[x[0]].tolist(), "legendgroup": str(place), "mode": "lines"}
        colour = COLOURS[place % len(COLOURS)]
        if "low" in curve:
            edge = shared | {"line": {"width": 0, "shape": shape}, "showlegend": False, "hoverinfo": "skip"}
            traces.append(go.Scatter(y=curve["low"], **edge))
            traces.append(go.Scatter(y=curve["high"], fill="tonexty", fillcolor=_faint(colour), **edge))
        shared["mode"] = "lines+markers" if dots else "lines"
        traces.append(
            go.Scatter(y=curve[y[0]], name=_label(name), line={"color": colour, "shape": shape}, **shared)
        )
    return _figure(title, x[1], y[1], *traces).update_layout(showlegend=len(curves) > 1)


def heatmap(title: str, grid: pd.DataFrame, lowest: float, x: str = "", y: str = "") -> Figure:
    """Draw a grid of values that run from `lowest`, which is 0 or −1, to 1."""
    cells = go.Heatmap(
        z=grid.round(2).to_numpy().tolist(),
        text=grid.map(lambda value: "" if pd.isna(value) else f"{value:z.2f}").to_numpy().tolist(),
        zmin=lowest,
        zmax=1,
        colorscale="RdBu" if lowest else "Blues",
        texttemplate="%{text}",
        hoverinfo="skip",
        showscale=False,
    )
    figure = _rows(_figure(title, x, y, cells), grid.index)
    figure.update_xaxes(tickvals=list(range(grid.shape[1])), ticktext=[*map(_label, grid.columns)])
    figure.update_layout(height=FRAME_HEIGHT + 40 + 1.4 * ROW_HEIGHT * len(grid))
    return figure.update_xaxes(showgrid=False).update_yaxes(showgrid=False)


def against_diagonal(title: str, x: pd.Series, y: pd.Series, axes: tuple[str, str]) -> Figure:
    ends = [min(x.min(), y.min()), max(x.max(), y.max())]
    dots = go.Scatter(x=x.round(1), y=y, mode="markers", marker={"size": 4, "opacity": 0.35}, hoverinfo="x+y")
    figure = _figure(title, *axes, dots, go.Scatter(x=ends, y=ends, mode="lines", line=GUIDE))
    ticks = {"type": "log", "dtick": "D2", "tickformat": "~s"}
    return figure.update_xaxes(ticks).update_yaxes(ticks).update_layout(height=480)


def histogram(title: str, values: pd.Series, axis: str) -> Figure:
    """Draw a histogram without the most extreme 1%, which would squeeze the rest into a few bars."""
    counts, edges = np.histogram(values, min(BINS, len(values) // 4), tuple(values.quantile([0.005, 0.995])))
    return _figure(title, axis, "cars", go.Bar(x=(edges[1:] + edges[:-1]) / 2, y=counts)).update_layout(
        bargap=0.05
    )


def spreads(title: str, values: pd.DataFrame, axis: str) -> Figure:
    """A box for each column: its quartiles, with whiskers to the 5th and 95th percentiles."""
    edges = {"lowerfence": 0.05, "q1": 0.25, "median": 0.5, "q3": 0.75, "upperfence": 0.95}
    quantiles = {name: values.quantile(share).tolist() for name, share in edges.items()}
    boxes = go.Box(y=list(range(values.shape[1])), orientation="h", hoverinfo="x", **quantiles)
    return _rows(_figure(title, axis, "", boxes), values.columns).add_vline(0, line=GUIDE)


def _figure(title: str, x: str, y: str, *traces: object) -> Figure:
    axis = {"automargin": True, "zeroline": False, "gridcolor": "#e8e8e8"}
    layout = {
        "template": "none",
        "title": {"text": _text(title), "x": 0, "xref": "container", "font": {"size": 14}},
        "xaxis": axis | {"title": {"text": _text(x), "standoff": 8}},
        "yaxis": axis | {"title": {"text": _text(y), "standoff": 8}},
        "font": {"family": "system-ui, sans-serif", "size": 12},
        "margin": {"t": 40, "r": 20, "b": 50, "l": 50},
        "colorway": COLOURS,
        "height": HEIGHT,
        "showlegend": False,
    }
    return Figure(traces, layout)


def _rows(figure: Figure, labels: Iterable[object]) -> Figure:
    """Label the rows.

    They are placed by position. Otherwise Plotly would read the model 320 as a number, and merge equal
    labels.
    """
    texts = [f"{_label(label)} " for label in labels]
    figure.update_yaxes(tickvals=list(range(len(texts))), ticktext=texts, range=[len(texts) - 0.5, -0.5])
    return figure.update_layout(height=FRAME_HEIGHT + ROW_HEIGHT * len(texts))


def _label(name: object) -> str:
    text = str(name)
    return _text(text if len(text) <= LONGEST_LABEL else text[: LONGEST_LABEL - 1] + "…")


def _text(text: str) -> str:
    return html.escape(text, quote=False)


def _faint(colour: str) -> str:
    return "rgba({}, {}, {}, 0.15)".format(*bytes.fromhex(colour[1:]))
