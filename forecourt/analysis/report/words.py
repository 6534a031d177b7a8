"""Figures as the report writes them."""

from collections.abc import Iterable

import pandas as pd

from forecourt.analysis.study import Study

_HEADINGS = {
    "cramers_v": "Cramér's V",
    "theils_u": "Theil's U",
    "r2_of_log_price": "R² of log price",
    "sd_pct": "SD, %",
}
_CAPITALS = {"mape", "psi", "emd", "ks", "vif", "shap", "u", "v"}
_SMALLEST_P = 0.001


def heading(column: str) -> str:
    words = " ".join(word.upper() if word in _CAPITALS else word for word in column.split("_"))
    return _HEADINGS.get(column) or (words.removesuffix(" pct") + ", %" if words.endswith(" pct") else words)


def cells(column: pd.Series) -> list[str]:
    """With as many decimals in each as the column's typical size calls for."""
    if pd.api.types.is_bool_dtype(column):
        texts = column.map({True: "yes", False: "no"})
    elif pd.api.types.is_datetime64_any_dtype(column):
        texts = column.dt.strftime("%Y-%m-%d")
    elif column.name == "p":
        texts = column.map(lambda p: f"<{_SMALLEST_P}" if p < _SMALLEST_P else f"{p:.3f}")
    elif pd.api.types.is_numeric_dtype(column):
        size, comma = column.abs().median(), "" if column.name == "year" else ","
        whole = size >= 100 or (column.dropna() % 1 == 0).all()
        decimals = 0 if whole else 1 if size >= 10 else 2 if size >= 0.2 else 3
        texts = column.map(lambda value: f"{value:z{comma}.{decimals}f}".replace("-", "−"))
    else:
        texts = column
    return [str(text) if known else "–" for text, known in zip(texts, column.notna(), strict=True)]


def money(amount: float, study: Study) -> str:
    return f"{amount:,.0f} {study.currency}"


def signed(percentage: float) -> str:
    return f"{percentage:+z.1f}%".replace("-", "−")


def change(row: pd.Series, column: str = "effect_pct") -> str:
    """A change with its interval, such as '−9.1% (−9.5% to −8.7%)'."""
    return f"{signed(row[column])} ({signed(row['low'])} to {signed(row['high'])})"


def is_clear(row: pd.Series, of: float = 0) -> bool:
    """Whether the row's interval leaves that value out."""
    return bool(row["low"] > of or row["high"] < of)


def listed(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def basis(used: int, study: Study) -> str:
    total = len(study.all_cars)
    return f"all {total:,} cars" if used == total else f"a random sample of {used:,} of the {total:,} cars"
