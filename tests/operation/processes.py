"""The installed program in processes of its own, and what those start."""

import os
import signal
import subprocess
from contextlib import suppress


def living():
    """Each process's parent and command line."""
    listed = subprocess.run(
        ["ps", "-ww", "-eo", "pid=,ppid=,stat=,args="], capture_output=True, text=True
    ).stdout
    rows = (line.split(maxsplit=3) for line in listed.splitlines())
    return {int(pid): (int(parent), args) for pid, parent, state, args in rows if "Z" not in state}


def descendants(ancestor):
    """Their command lines by process id, parents first."""
    processes, family = living(), [ancestor]
    for member in family:
        family += [pid for pid, (parent, _) in processes.items() if parent == member]
    return {pid: processes[pid][1] for pid in family[1:]}


def kill_youngest(ancestor, named):
    os.kill([pid for pid, args in descendants(ancestor).items() if named in args][-1], signal.SIGKILL)


def kill_family(ancestor):
    """As a power cut would."""
    for pid in [ancestor, *descendants(ancestor)]:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
