"""Input past a limit is refused by a process whose memory and processor time the system caps."""

import gzip
import json
import subprocess
import sys
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from forecourt.sources.document import MAX_PAGE_BYTES
from forecourt.sources.files import limits

# Far less than holding the bombs would take. The time is a guard against a hang, not a measurement.
MEMORY_BYTES, CPU_SECONDS = 900 * limits.MEGABYTE, 90
BOMB_MEGABYTES = 1_000

IMPORT_EACH = f"""
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, ({MEMORY_BYTES}, {MEMORY_BYTES}))
resource.setrlimit(resource.RLIMIT_CPU, ({CPU_SECONDS}, {CPU_SECONDS}))
from forecourt_app.cli.main import main
for path in sys.argv[1:]:
    sys.argv = ["forecourt", "import", path, "--market", "m", "--currency", "EUR"]
    try:
        main()
    except SystemExit as ended:
        print(ended.code)
"""


def write_files(folder):
    """Each file, with the words of the limit that it is past."""
    megabyte = bytes(limits.MEGABYTE)
    with (folder / "huge.csv").open("wb") as file:
        file.truncate(10 * limits.FILE_BYTES)
    (folder / "bomb.csv.gz").write_bytes(gzip.compress(megabyte) * BOMB_MEGABYTES)
    with (
        zipfile.ZipFile(folder / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("[Content_Types].xml", "w") as member,
    ):
        for _ in range(BOMB_MEGABYTES):
            member.write(megabyte)
    for name, rows in {
        "stray.xlsx": {0: ["price"], 1_000_000: [1] * 900},
        "repeated.xlsx": dict.fromkeys(range(200), ["x" * 30_000] * 200),
    }.items():
        with xlsxwriter.Workbook(folder / name) as book:
            sheet = book.add_worksheet()
            for number, row in rows.items():
                sheet.write_row(number, 0, row)
    (folder / "row.csv.gz").write_bytes(
        gzip.compress(b"make,price\n") + gzip.compress(b"," * len(megabyte)) * 150
    )
    repeated = pa.DictionaryArray.from_arrays(pa.repeat(0, 1_000), ["x" * len(megabyte)])
    pq.write_table(
        pa.table({"price": repeated}), folder / "texts.parquet", compression="zstd", store_schema=False
    )
    items = pa.ListArray.from_arrays([0, 5_000_000], pa.repeat(pa.scalar(0, pa.int8()), 5_000_000))
    pq.write_table(pa.table({"price": items}), folder / "items.parquet")
    texts = {
        "wide.csv": "make,price" + ",x" * 200_000 + "\nKia,9000",
        "cell.csv": "make,price\n" + "x" * 20_000_000 + ",9000",
        "deep.jsonl": '{"price":' * 100_000 + "1" + "}" * 100_000,
        "sparse.jsonl": "".join(json.dumps({"price": 9000, f"k{n}": 1}) + "\n" for n in range(50_000)),
        "long.html": "<html>" + "x" * 2 * MAX_PAGE_BYTES,
        "nested.html": "<div>" * 500_000,
        "data.html": '<script type="application/ld+json">' + "[" * 500_000,
        "attributes.html": "<a " + " ".join(f"a{n}" for n in range(500_000)) + ">",
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    return {
        **dict.fromkeys(["huge.csv", "bomb.csv.gz", "bomb.xlsx", "repeated.xlsx", "texts.parquet"], "500 MB"),
        "stray.xlsx": "50,000,000 cells",
        **dict.fromkeys(["wide.csv", "sparse.jsonl", "row.csv.gz"], "1,000 columns"),
        **dict.fromkeys(["cell.csv", "items.parquet"], "100,000 characters"),
        "deep.jsonl": "20 levels",
        "long.html": "10 MB",
        "nested.html": "25,000 tags",
        "data.html": "100 levels",
        "attributes.html": "2,000 attributes",
    }


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_each_limit_gives_a_refusal_within_the_caps(database, tmp_path):
    expected = write_files(tmp_path)
    command = [sys.executable, "-c", IMPORT_EACH, *expected]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.stdout.split() == ["1"] * len(expected), result.stderr
    refusals = [line for line in result.stderr.splitlines() if line != "Reading."]
    for refusal, (name, limit) in zip(refusals, expected.items(), strict=True):
        assert name in refusal
        assert limit in refusal
