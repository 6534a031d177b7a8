"""Frames as CSV that is safe to open in a spreadsheet."""

import pandas as pd

from forecourt.listings.record import TEXT

# A spreadsheet would run text that starts like this.
_FORMULA = r"\s*[=+\-@\t\r]"
_PLAIN_NUMBER = r"\s*[+-]?[\d.,]*\s*"


def to_csv(frame: pd.DataFrame) -> str:
    cells = plain(frame)
    for name in cells.columns:
        if pd.api.types.is_bool_dtype(cells[name]):
            cells[name] = cells[name].map({True: "true", False: "false"})
        elif cells[name].dtype == TEXT:
            cells[name] = inert(cells[name])
    header = inert(pd.Series(cells.columns, dtype=TEXT)).tolist()
    # With this line ending, a carriage return inside a cell is quoted too.
    return cells.to_csv(index=False, header=header, float_format="%.10g", lineterminator="\r\n")


def inert(texts: pd.Series) -> pd.Series:
    """Text that a spreadsheet shows and does not run."""
    risky = texts.str.match(_FORMULA, na=False) & ~texts.str.fullmatch(_PLAIN_NUMBER, na=False)
    return texts.mask(risky, "'" + texts)


def plain(frame: pd.DataFrame) -> pd.DataFrame:
    """Dates as ISO text, categories as text, and whole numbers without a decimal point."""
    columns = {}
    for name, column in frame.infer_objects().items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            column = column.astype(TEXT)
        elif pd.api.types.infer_dtype(column) in ("date", "datetime64"):
            column = pd.to_datetime(column).dt.strftime("%Y-%m-%d")
        elif (
            column.dtype == "float64"
            and ((column.dropna() % 1 == 0) & (column.abs() < 2**53)).sum() == column.count()
        ):
            column = column.astype("Int64")
        columns[name] = column
    return pd.DataFrame(columns, index=frame.index)
