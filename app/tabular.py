"""Frames as CSV and JSON, the same from the command line and the web page."""

import io
import json
from collections.abc import Sequence
from typing import Any

import pandas as pd

from forecourt.history.record import days_listed, days_on_market
from forecourt.listings.record import COLUMNS, EXTRA, TEXT, extra_columns

ANSWER_COLUMNS = ("fair_price", "low", "high", "rating", "gone_7d", "gone_14d", "gone_30d")
_HISTORY_COLUMNS = ("status", "first_seen", "last_seen", "days_listed", "price_changes", "excluded")
_MORE_COLUMNS = ("median_days_left", "site", "start_seen", "censored", "repost_of", "days_on_market")
# A spreadsheet would run text that starts like this.
_FORMULA = r"\s*[=+\-@\t\r]"
_PLAIN_NUMBER = r"\s*[+-]?[\d.,]*\s*"
_WIDEST_PIXELS = 300


def listing_table(rated: pd.DataFrame) -> pd.DataFrame:
    """Stored listings with their ratings, under the names that exports promise."""
    table = rated.assign(
        date=rated["last_seen"],
        days_listed=days_listed(rated),
        days_on_market=days_on_market(rated),
        start_seen=rated["absent_before"].notna(),
        repost_of=rated["car"].where(rated["car"] != rated["key"]),
    )
    reposts = table[table["repost_of"].notna()]
    table.loc[reposts.index, "repost_of"] = [
        car.removeprefix(f"{site}:") for car, site in zip(reposts["car"], reposts["site"], strict=True)
    ]
    names = list(dict.fromkeys(["id", "date", "url", "title", *COLUMNS]))
    names += [*_HISTORY_COLUMNS, *ANSWER_COLUMNS, *_MORE_COLUMNS]
    return with_plain_extras(table[[*names, *extra_columns(table)]])


def with_plain_extras(frame: pd.DataFrame) -> pd.DataFrame:
    """Other columns about the car go by their own names again, where no field has the name."""
    plain = {name: name.removeprefix(EXTRA) for name in extra_columns(frame)}
    return frame.rename(columns={name: short for name, short in plain.items() if short not in frame})


def to_csv(frame: pd.DataFrame) -> str:
    plain = _plain(frame)
    for name in plain.columns:
        if pd.api.types.is_bool_dtype(plain[name]):
            plain[name] = plain[name].map({True: "true", False: "false"})
        elif plain[name].dtype == TEXT:
            plain[name] = inert(plain[name])
    header = inert(pd.Series(plain.columns, dtype=TEXT)).tolist()
    # With this line ending, a carriage return inside a cell is quoted too.
    return plain.to_csv(index=False, header=header, float_format="%.10g", lineterminator="\r\n")


def to_xlsx(frame: pd.DataFrame, notes: Sequence[str]) -> bytes:
    """Numbers are numbers, and text is text whatever it starts with. The notes have a sheet of their own."""
    from xlsxwriter import Workbook

    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        sheet, bold = book.add_worksheet("Cars"), book.add_format({"bold": True})
        for column, name in enumerate(frame.columns):
            sheet.write_string(0, column, name, bold)
        for row, record in enumerate(to_records(frame), start=1):
            for column, value in enumerate(record.values()):
                (sheet.write_string if isinstance(value, str) else sheet.write)(row, column, value)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(frame), len(frame.columns) - 1)
        sheet.autofit(_WIDEST_PIXELS)
        about = book.add_worksheet("Notes")
        for row, note in enumerate(notes):
            about.write_string(row, 0, note)
    return content.getvalue()


def to_records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    return json.loads(_plain(frame).to_json(orient="records", double_precision=10))


def inert(texts: pd.Series) -> pd.Series:
    """Text that a spreadsheet shows and does not run."""
    risky = texts.str.match(_FORMULA, na=False) & ~texts.str.fullmatch(_PLAIN_NUMBER, na=False)
    return texts.mask(risky, "'" + texts)


def _plain(frame: pd.DataFrame) -> pd.DataFrame:
    """Dates as ISO text, and whole numbers without a decimal point."""
    columns = {}
    for name, column in frame.infer_objects().items():
        if pd.api.types.infer_dtype(column) in ("date", "datetime64"):
            column = pd.to_datetime(column).dt.strftime("%Y-%m-%d")
        elif (
            column.dtype == "float64"
            and ((column.dropna() % 1 == 0) & (column.abs() < 2**53)).sum() == column.count()
        ):
            column = column.astype("Int64")
        columns[name] = column
    return pd.DataFrame(columns, index=frame.index)
