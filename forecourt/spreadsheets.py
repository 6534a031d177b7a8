"""Frames as CSV that is safe to open in a spreadsheet."""

import pandas as pd

from forecourt.listings.record import TEXT

# A spreadsheet would run text that starts like this.
_FORMULA = r"\s*[=+\-@\t\r]"
_PLAIN_NUMBER = r"\s*[+-]?[\d.,]*\s*"
# As many digits as a float holds without noise. A price in rials has eleven.
_FLOAT_FORMAT = "%.15g"


def to_csv(frame: pd.DataFrame) -> str:
    cells = pd.DataFrame({name: _cells(column) for name, column in frame.infer_objects().items()})
    header = _inert(pd.Series(cells.columns)).tolist()
    # With this line ending, a carriage return inside a cell is quoted too.
    return cells.to_csv(index=False, header=header, float_format=_FLOAT_FORMAT, lineterminator="\r\n")


def _cells(column: pd.Series) -> pd.Series:
    """Numbers stay numbers, and all else becomes inert text."""
    kind = pd.api.types.infer_dtype(column)
    if kind == "boolean":
        return column.map({True: "true", False: "false"})
    if kind in ("date", "datetime64"):
        return pd.to_datetime(column).dt.strftime("%Y-%m-%d")
    if not pd.api.types.is_numeric_dtype(column):
        return _inert(column)
    known = column.dropna()
    # Whole numbers are written several times faster as integers.
    is_whole = column.dtype == "float64" and ((known % 1 == 0) & (known.abs() < 2**53)).all()
    return column.astype("Int64") if is_whole else column


def _inert(column: pd.Series) -> pd.Series:
    """Text that a spreadsheet shows and does not run."""
    texts = column.astype(TEXT)
    risky = texts.str.match(_FORMULA, na=False) & ~texts.str.fullmatch(_PLAIN_NUMBER, na=False)
    return texts.mask(risky, "'" + texts)
