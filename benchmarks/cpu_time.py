"""The CPU time of a process with all that it has started. cukiln's workers outlive their jobs, so `os.times` misses them."""

import contextlib
import os
from pathlib import Path


def cpu_seconds():
    children, ticks = {}, {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            fields = path.read_text().rpartition(")")[2].split()
            process = int(path.parent.name)
            children.setdefault(int(fields[1]), []).append(process)
            # Its own user and system time, and those of the children that it has waited for.
            ticks[process] = sum(map(int, fields[11:15]))
    family = [os.getpid()]
    for process in family:
        family += children.get(process, [])
    return sum(ticks[process] for process in family) / os.sysconf("SC_CLK_TCK")
