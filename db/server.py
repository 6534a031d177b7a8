"""Forecourt's own PostgreSQL cluster: no network port, and a socket that only its owner can reach."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from filelock import FileLock

from db.programs import program_folder, server_account
from forecourt.errors import DatabaseUnavailable, ForecourtError
from forecourt.settings import Settings, is_root

USER = "forecourt"
DATABASE = "postgres"
PORT = 5432
# Recovery after a crash may have a large import to replay.
START_SECONDS = 300
CONFIGURATION = f"""
listen_addresses = ''
port = {PORT}
unix_socket_permissions = 0700
shared_buffers = 256MB
work_mem = 32MB
max_wal_size = 2GB
# One file for each day of the week, written over a week later.
logging_collector = on
log_filename = '%a.log'
log_truncate_on_rotation = on
log_checkpoints = off
log_min_error_statement = panic
"""
# This is passed at each start, so that it also applies to older clusters. By default the shared memory lies
# in /dev/shm, where systemd-logind removes it when its user logs out.
SHARED_MEMORY = "-c dynamic_shared_memory_type=mmap"


@dataclass(frozen=True)
class Cluster:
    home: Path

    @property
    def folder(self) -> Path:
        return self.home / "postgres"

    @property
    def data(self) -> Path:
        return self.folder / "data"

    @property
    def pid_file(self) -> Path:
        return self.data / "postmaster.pid"

    def socket_folder(self) -> Path | None:
        """Where the running server listens, or None if it does not."""
        with suppress(OSError, IndexError), socket.socket(socket.AF_UNIX) as probe:
            lines = self.pid_file.read_text().splitlines()
            folder = Path(lines[4])
            # After a reboot, someone else could have made a folder of that name.
            if folder.stat().st_uid == self.data.stat().st_uid:
                probe.connect(str(folder / f".s.PGSQL.{PORT}"))
                return folder
        return None

    def start(self) -> Path:
        """Make and start the cluster as far as need be, and return its socket folder."""
        if (folder := self.socket_folder()) and self._is_ready():
            return folder
        Settings(home=self.home).folder(self.folder.name)
        with FileLock(self.home / "postgres.lock"):
            if not self.data.exists():
                self._create()
            deadline = time.monotonic() + START_SECONDS
            while self.socket_folder() and not self._is_ready() and time.monotonic() < deadline:
                time.sleep(0.1)
            if folder := self.socket_folder():
                return folder
            self._clear_the_way()
            return self._launch()

    def stop(self) -> bool:
        """Stop the server, and return whether one was running."""
        if not (self.socket_folder() or self._named_process() in self._processes()):
            return False
        with FileLock(self.home / "postgres.lock"):
            self._shut_down()
        return True

    def _shut_down(self) -> None:
        folder = self.socket_folder()
        self._run("pg_ctl", "stop", "--pgdata={folder}/data", "--mode=fast")
        if folder:
            shutil.rmtree(folder, ignore_errors=True)

    def _clear_the_way(self) -> None:
        """Clear up after a server that no longer answers.

        PostgreSQL will not start while its pid file names any live process.
        """
        named, working = self._named_process(), self._processes()
        if named in working:
            # It has lost its socket, as when /tmp is cleaned.
            self._shut_down()
        elif not working and (named is None or psutil.pid_exists(named)):
            # A power cut has left the file empty, or its number now belongs to something else.
            self.pid_file.unlink(missing_ok=True)

    def _named_process(self) -> int | None:
        with suppress(OSError, ValueError):
            return int(self.pid_file.read_text().partition("\n")[0])
        return None

    def _processes(self) -> set[int]:
        """Find the server and its children, which all have the data folder as their working directory."""
        found = set()
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if process.name() in ("postgres", "postmaster") and self._may_work_here(process):
                    found.add(process.pid)
        return found

    def _may_work_here(self, process: psutil.Process) -> bool:
        try:
            return self.data.samefile(process.cwd())
        except psutil.AccessDenied:
            # In a container, even root may not look. Doubt must not lead to a second server.
            return process.uids().real == self.data.stat().st_uid

    def _is_ready(self) -> bool:
        with suppress(OSError):
            return self.pid_file.read_text().rstrip().endswith("ready")
        return False

    def _create(self) -> None:
        # Made under another name, so that an interrupted first start leaves no half a cluster.
        draft = self.folder / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        if is_root():
            account = server_account()
            os.chown(self.folder, account.pw_uid, account.pw_gid)
        options = (f"--username={USER}", "--auth=trust", "--encoding=UTF8", "--locale=C")
        self._run("initdb", "--pgdata={folder}/draft", *options)
        with (draft / "postgresql.conf").open("a") as configuration:
            configuration.write(CONFIGURATION)
        draft.rename(self.data)

    def _launch(self) -> Path:
        # It holds only what the server says before its own log opens.
        (self.folder / "server.log").unlink(missing_ok=True)
        # A socket's path is limited to about 100 bytes, which neither the home nor TMPDIR need respect.
        sockets = Path(tempfile.mkdtemp(prefix="forecourt-", dir="/tmp"))
        if is_root():
            os.chown(sockets, self.folder.stat().st_uid, self.folder.stat().st_gid)
        try:
            self._run(
                *("pg_ctl", "start", "--pgdata={folder}/data", "--log={folder}/server.log"),
                *(f"--options=-k {sockets} {SHARED_MEMORY}", f"--timeout={START_SECONDS}"),
            )
        except ForecourtError:
            shutil.rmtree(sockets)
            raise
        return sockets

    def _run(self, program: str, *arguments: str) -> None:
        version = self.data / "PG_VERSION"
        programs = program_folder(int(version.read_text()) if version.exists() else None)
        owner = self.folder.stat()
        # As root, the server runs under an account that may be unable to enter the home's parents.
        # It is handed the open folder instead, so that no permission has to be loosened.
        handle = os.open(self.folder, os.O_RDONLY)
        folder = f"/proc/self/fd/{handle}" if is_root() else str(self.folder)
        try:
            result = subprocess.run(
                [programs / program, *(argument.format(folder=folder) for argument in arguments)],
                capture_output=True,
                stdin=subprocess.DEVNULL,
                text=True,
                cwd="/",
                env={"PATH": os.defpath, "LC_ALL": "C"},
                pass_fds=[handle] if is_root() else [],
                user=owner.st_uid if is_root() else None,
                group=owner.st_gid if is_root() else None,
                extra_groups=[] if is_root() else None,
            )
        finally:
            os.close(handle)
        if result.returncode:
            complaint = (result.stderr.strip().splitlines() or ["no message"])[0]
            raise DatabaseUnavailable(
                f"PostgreSQL's {program} failed ({complaint}): check the free disk space, "
                f"{self.folder / 'server.log'} and {self.data / 'log'}."
            )
