import contextlib
import datetime as dt
import gzip
import io
import json
import tempfile
import tracemalloc
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from forecourt.errors import ForecourtError
from forecourt.sources.files import limits
from forecourt.sources.files.cars import read_cars
from forecourt.sources.files.options import ImportOptions
from forecourt.sources.files.snapshots import read_import

CARS = pd.DataFrame(
    {
        "make": ["Škoda", "Citroën"],
        "model": ["Fabia", "C3"],
        "year": [2018, 2020],
        "mileage": [91000, 40500],
        "price": [8900, 11250],
    }
)
CSV = CARS.to_csv(index=False)
ROWS = [list(CARS), *CARS.to_numpy().tolist()]


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                sheet.write_row(number, 0, row)
    return file.getvalue()


def ods(rows, repeats=1):
    """Each row is followed by a sheet's width of empty cells, as LibreOffice writes them."""
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    body = "".join(
        f'<table:table-row table:number-rows-repeated="{repeats}">{"".join(map(cell.format, row))}'
        '<table:table-cell table:number-columns-repeated="16000"/></table:table-row>'
        for row in rows
    )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Cars">{body}</table:table>')
    return file.getvalue()


SAVED = {
    "semicolons": CARS.to_csv(index=False, sep=";").encode("utf-8-sig"),
    "tabs in UTF-16": CARS.to_csv(index=False, sep="\t").encode("utf-16"),
    "Windows": CSV.replace("\n", "\r\n").encode("cp1252"),
    "old Mac line ends": CSV.replace("\n", "\r"),
    "gzip": gzip.compress(CSV.encode()),
    "row names": CARS.to_csv(),
    "R's row names": CARS.to_csv(index_label=False),
    "title and total": f"Stock, spring 2026\n\n{CSV}\n,,,,\nTotal,,,,20150\nPrices include VAT\n",
    "header twice": CSV + CSV.splitlines()[0],
    "workbook": workbook(Cover=[["Our stock"]], Cars=[["Stock"], [], *ROWS]),
    "OpenDocument": ods(ROWS),
    "Parquet": CARS.to_parquet(),
    "JSON Lines": CARS.to_json(orient="records", lines=True),
    "JSON": CARS.to_json(orient="records"),
    "nested JSON": json.dumps({"n": 2, "items": [{"vehicle": car} for car in CARS.to_dict("records")]}),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(imported, way):
    listings = imported(SAVED[way])[0]
    assert listings[list(CARS)].to_numpy().tolist() == ROWS[1:]
    assert listings["id"].tolist() == imported(CSV)[0]["id"].tolist()


def test_a_file_may_be_in_the_code_page_of_the_markets_country(imported):
    listings, _ = imported(
        "Marka;Seri;Yıl;Fiyat;İl\nTofaş;Şahin;1998;4.000;Iğdır\n".encode("cp1254"), currency="TRY"
    )
    assert listings.loc[0, ["model", "year", "location"]].tolist() == ["Şahin", 1998, "Iğdır"]


def test_a_workbook_s_dates_are_read_and_its_other_sheets_named(imported):
    rows = [
        ["model", "first registration", "price"],
        ["Golf", dt.datetime(2019, 3, 4), 9000],
        ["Polo", 43528, 7000],
    ]
    listings, report = imported(workbook(Stock=rows, Sold=rows))
    assert listings[["year", "month"]].to_numpy().tolist() == [[2019, 3]] * 2
    assert "'Sold' (2 rows)" in report.notes[0]


def test_rows_whose_cells_may_have_shifted_are_set_aside_by_number(imported):
    listings, report = imported(CSV + 'Kia,Ceed,2019,60,000,9000\nKia,"Rio "X" 1.2",2019,60000,9000\n')
    assert len(listings) == 2
    assert [note.row for note in report.set_aside] == [4, 5]


def test_a_last_row_that_is_cut_off_is_set_aside(imported):
    _, report = imported("make,model,price,year\n" + "Kia,Rio,9000,2019\n" * 50 + "Kia,Rio,90")
    assert [(note.row, note.reason) for note in report.set_aside] == [
        (52, "the file ends in the middle of it")
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("make,model,price\n", "no listings"),
        (gzip.compress(CSV.encode())[:-20], "damaged"),
        (workbook(Cars=ROWS)[:500], "damaged"),
        (b"PAR1 nonsense", "damaged"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a table"),
        ('make,price\nKia,"1\nKia,2\n', "line 2 is never closed"),
        ('{"price": 1}\n{"price": \n', "not valid JSON"),
        ("[[1, 2]]", "not a list of records"),
        ("make,model\nKia,Rio\n", "no price column"),
        ("price" + ",x" * limits.COLUMNS + "\n1", "1,000 columns"),
        ("make,price\n" + "x" * (limits.CELL_CHARACTERS + 1) + ",1", "100,000 characters"),
        ("make,price\n" + "x" * (limits.CELL_CHARACTERS * 5) + ",1", "100,000 characters"),
        ('{"a":' * 30 + "1" + "}" * 30, "20 levels"),
        ("[" * 100_000, "20 levels"),
        (workbook(Cars={0: ROWS[0], 1_000_000: ["x"] * 900}), "cells"),
        (ods([["x"] * 90], repeats=1_000_000), "limit"),
        (ods([["x" * 1_000]], repeats=1_000_000), "unpacks"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_bad_file_is_refused_by_name_and_cause(imported, content, cause):
    with pytest.raises(ForecourtError, match=rf"^cars\.csv.*{cause}"):
        imported(content)


def test_files_past_the_size_limits_are_refused_without_being_loaded(save, options, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 20 * limits.MEGABYTE)
    zeros = bytes(40 * limits.MEGABYTE)
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("[Content_Types].xml", zeros)
    paths = [
        save(gzip.compress(zeros), "bomb.gz"),
        save(archive.getvalue(), "bomb.xlsx"),
        save("", "huge.csv"),
    ]
    with paths[-1].open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    tracemalloc.start()
    try:
        for path in paths:
            with pytest.raises(ForecourtError, match=r"limit of \d+ MB"):
                read_import([path], options())
        assert tracemalloc.get_traced_memory()[1] < 5 * limits.MEGABYTE
    finally:
        tracemalloc.stop()


HEADERS = (
    "id,date,price,make,model,title,year,km,engine,power,engine size,fuel,posted,features,cost,doors,age,unit"
)
CELLS = st.sampled_from(
    [
        "",
        "1",
        "0",
        "-5",
        "2019",
        "5.700",
        "1,5",
        "€ 9 000",
        "$1",
        "Ford Ka",
        "1/2/03",
        "2026-01-01",
        "9" * 30,
        "Total",
        "new",
    ]
) | st.text(max_size=8)
TABLES = st.lists(st.sampled_from(HEADERS.split(",")), min_size=1, max_size=7).flatmap(
    lambda names: st.lists(st.lists(CELLS, min_size=len(names) + 2, max_size=len(names) + 2), max_size=4).map(
        lambda rows: pd.DataFrame(rows, columns=["model", "price", *names]).to_csv(index=False).encode()
    )
)


@settings(max_examples=40)
@given(TABLES | st.binary(max_size=60))
def test_any_file_is_read_or_refused_in_a_sentence(content):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "cars.csv"
        path.write_bytes(content)
        with contextlib.suppress(ForecourtError):
            for snapshot in read_import([path], ImportOptions("EUR", "km")).snapshots:
                assert snapshot.listings["id"].notna().all()
                assert not (snapshot.listings["price"] <= 0).any()
        with contextlib.suppress(ForecourtError):
            reading = read_cars(path, ImportOptions("EUR", "km"))
            assert len(reading.table) == len(reading.cars)


def test_a_json_file_with_a_line_of_something_else_is_refused_by_that_line(imported):
    with pytest.raises(ForecourtError, match="line 1 is not valid JSON"):
        imported("// exported today\n" + SAVED["JSON Lines"], "cars.jsonl")
