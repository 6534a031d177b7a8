"""Finding PostgreSQL's programs, or installing them where the machine has none."""

import asyncio
import os
import pwd
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from forecourt.errors import ForecourtError
from forecourt.settings import ROOT_HOME, Settings, is_root

OLDEST_MAJOR = 15
INSTALLED_MAJOR = 17
# Debian, Red Hat and Homebrew keep the server's programs off the PATH.
SYSTEM_FOLDERS = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql@*/bin",
    "usr/local/opt/postgresql@*/bin",
)


def program_folder(major: int | None = None) -> Path:
    """The folder with `initdb`, `pg_ctl` and `pg_dump`: of this major version, or else the newest."""
    found = {version: folder for folder in _candidates() if (version := _major_of(folder)) >= OLDEST_MAJOR}
    wanted = major or max(found, default=INSTALLED_MAJOR)
    return found.get(wanted) or _install(wanted)


def server_account() -> pwd.struct_passwd:
    """Who runs root's cluster, since PostgreSQL refuses to run as root."""
    try:
        return pwd.getpwnam("postgres")
    except KeyError:
        return pwd.getpwnam("nobody")


def _installations() -> Path:
    # The account that runs root's cluster must be able to read the programs, wherever the home is.
    return (ROOT_HOME if is_root() else Settings().real_home) / "programs"


def _candidates() -> Iterator[Path]:
    yield from (marker.parent / "bin" for marker in _installations().glob("postgresql-*/installed"))
    if on_path := shutil.which("pg_ctl"):
        yield Path(on_path).resolve().parent
    for pattern in SYSTEM_FOLDERS:
        yield from Path("/").glob(pattern)


def _major_of(folder: Path) -> int:
    """0 for a folder that holds only the client, or that the server's account cannot enter."""
    user = server_account().pw_uid if is_root() else None
    try:
        banner = subprocess.run(
            [folder / "postgres", "-V"], capture_output=True, text=True, cwd="/", user=user
        ).stdout
    except OSError:
        return 0
    return int(version[0]) if (version := re.search(r"\d+", banner)) else 0


@contextmanager
def _readable_by_the_server() -> Iterator[None]:
    """Root's cluster runs under another account, which a strict umask would shut out of the programs."""
    strict = os.umask(0o022)
    try:
        _installations().mkdir(parents=True, exist_ok=True)
        if is_root():
            ROOT_HOME.chmod(0o711)
        yield
    finally:
        os.umask(strict)


def _install(major: int) -> Path:
    from rattler import Gateway, VirtualPackage, install, solve

    prefix = _installations() / f"postgresql-{major}"
    cache = prefix.with_name(f"downloads-{major}")

    async def fetch() -> None:
        records = await solve(
            ["conda-forge"],
            [f"postgresql {major}.*"],
            gateway=Gateway(cache_dir=cache),
            virtual_packages=VirtualPackage.detect(),
        )
        await install(records, target_prefix=prefix, cache_dir=cache, show_progress=False)

    with _readable_by_the_server(), FileLock(prefix.with_suffix(".lock")):
        if not (prefix / "installed").exists():
            # What an interrupted installation left.
            shutil.rmtree(prefix, ignore_errors=True)
            print(f"Installing PostgreSQL {major} from conda-forge into {prefix}.", file=sys.stderr)
            try:
                asyncio.run(fetch())
            except Exception as error:  # rattler's errors share no base class
                raise ForecourtError(
                    f"PostgreSQL {major} could not be downloaded ({str(error).splitlines()[0]}): install it "
                    "with your package manager, or set FORECOURT_DATABASE_URL."
                ) from error
            (prefix / "installed").touch()
            shutil.rmtree(cache, ignore_errors=True)
    return prefix / "bin"
