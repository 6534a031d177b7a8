"""Finds the files to import among the paths that the user gives."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from forecourt.errors import ForecourtError
from forecourt.sources.files.records import JSON_SUFFIXES
from forecourt.sources.saved_files import SINGLE_FILE_SUFFIXES

_PAGE_SUFFIXES = (".html", ".htm", ".xhtml", ".xml", ".rss", *SINGLE_FILE_SUFFIXES)
_TABLE_SUFFIXES = (
    ".csv",
    ".tsv",
    ".gz",
    ".xlsx",
    ".xlsm",
    ".xlsb",
    ".xls",
    ".ods",
    ".parquet",
    *JSON_SUFFIXES,
)
_START_BYTES = 4096
# Hidden files, the lock files of office programs, and what macOS adds to archives.
_SKIPPED_PREFIXES = (".", "~$", "__MACOSX")


def find_files(paths: Sequence[Path]) -> dict[Path, str]:
    """Each file once, with the name that it goes by: its own, or with its folder's if two share one."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise ForecourtError(f"There is no file or folder {path}; check the path.")
        inside = list(_walk(path)) if path.is_dir() else [path]
        if not inside:
            raise ForecourtError(
                f"The folder {path} holds no CSV, workbook, Parquet, JSON or saved page; check the path."
            )
        found |= {file.resolve(): file for file in inside}
    counts = Counter(file.name for file in found.values())
    return {
        file: file.name if counts[file.name] == 1 else f"{file.absolute().parent.name}/{file.name}"
        for file in sorted(found.values())
    }


def _walk(folder: Path) -> Iterator[Path]:
    try:
        entries = [entry for entry in folder.iterdir() if not entry.name.startswith(_SKIPPED_PREFIXES)]
    except OSError as error:
        raise ForecourtError(
            f"The folder {folder} cannot be read ({error.strerror}); check its permissions."
        ) from error
    # A browser saves a page's pictures and scripts in a folder beside it.
    assets = {f"{entry.stem}_files" for entry in entries if entry.suffix.lower() in _PAGE_SUFFIXES}
    for entry in entries:
        if entry.is_dir():
            if entry.name not in assets and not entry.is_symlink():
                yield from _walk(entry)
        elif entry.suffix.lower() in (*_TABLE_SUFFIXES, *_PAGE_SUFFIXES):
            yield entry


def is_page(path: Path) -> bool:
    """Whether a site's parser should read the file."""
    if path.suffix.lower() == ".json" and path.is_file():
        with suppress(OSError), path.open("rb") as file:
            return is_page_name(path.name, file.read(_START_BYTES))
    return is_page_name(path.name, b"")


def is_page_name(name: str, content: bytes) -> bool:
    """Whether a file is a saved page, by its suffix. JSON counts if it is JSON-LD or a site's own data."""
    suffix, start = Path(name.lower().removesuffix(".gz")).suffix, content[:_START_BYTES]
    return suffix in _PAGE_SUFFIXES or (
        suffix == ".json" and (b'"@context"' in start or b'"pageProps"' in start)
    )
