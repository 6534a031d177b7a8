"""Figures as the report writes them."""

from collections.abc import Iterable

import pandas as pd

from forecourt.analysis.study import Study
from forecourt.display.phrases import UNKNOWN

_HEADINGS = {
    "cramers_v": "Cramér's V",
    "theils_u": "Theil's U",
    "r2_of_log_price": "R² of log price",
    "sd_pct": "SD, %",
    "within_10_pct": "within a tenth, %",
    "forecourt_mape_pct": "Forecourt's MAPE, %",
    "rise_points": "rise, points",
    "gain_points": "gain, points",
    "behind_points": "behind Forecourt, points",
}
_CAPITALS = {"mape", "psi", "emd", "ks", "vif", "shap", "u", "v"}
_SMALLEST_P = 0.001


def heading(column: str) -> str:
    words = " ".join(word.upper() if word in _CAPITALS else word for word in column.split("_"))
    return _HEADINGS.get(column) or (words.removesuffix(" pct") + ", %" if words.endswith(" pct") else words)


def cells(table: pd.DataFrame) -> list[tuple[str, ...]]:
    """Format a table as rows of text. Each column's decimals suit its typical size."""
    columns, decimals = [], 0
    for name, column in table.items():
        # An interval is written like the figure before it.
        if pd.api.types.is_numeric_dtype(column) and name not in ("low", "high"):
            decimals = _decimals(column.dropna().astype(float))
        texts = _texts(column, decimals)
        columns.append(
            [str(text) if known else UNKNOWN for text, known in zip(texts, column.notna(), strict=True)]
        )
    return list(zip(*columns, strict=True))


def signed(percentage: float) -> str:
    return f"{percentage:+z.1f}%".replace("-", "−")


def change(row: pd.Series, column: str = "effect_pct") -> str:
    """A change with its interval, such as '−9.1% (−9.5% to −8.7%)'."""
    return f"{signed(row[column])} ({signed(row['low'])} to {signed(row['high'])})"


def share_in_words(row: pd.Series, column: str) -> str:
    return f"{row[column]:.1f}% ({row['low']:.1f}% to {row['high']:.1f}%)"


def is_clear(row: pd.Series, of: float = 0) -> bool:
    """Whether the row's interval leaves that value out."""
    return bool(row["low"] > of or row["high"] < of)


def listed(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def basis(used: int, study: Study) -> str:
    total = len(study.all_cars)
    return f"all {total:,} cars" if used == total else f"a random sample of {used:,} of the {total:,} cars"


def _decimals(figures: pd.Series) -> int:
    size = figures.abs().median()
    if (size >= 100 and not str(figures.name).endswith("_pct")) or (figures % 1 == 0).all():
        return 0
    return 1 if size >= 10 else 2 if size >= 0.2 else 3


def _texts(column: pd.Series, decimals: int) -> pd.Series:
    if pd.api.types.is_bool_dtype(column):
        return column.map({True: "yes", False: "no"})
    if pd.api.types.is_datetime64_any_dtype(column):
        return column.dt.strftime("%Y-%m-%d")
    if not pd.api.types.is_numeric_dtype(column):
        return column
    if column.name == "p":
        return column.map(lambda p: f"<{_SMALLEST_P}" if p < _SMALLEST_P else f"{p:.3f}")
    comma = "" if column.name == "year" else ","
    return column.map(lambda value: f"{value:z{comma}.{decimals}f}".replace("-", "−"))
