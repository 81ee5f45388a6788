"""Finds and waits for the processes that a test has started indirectly."""

import contextlib
import time
from pathlib import Path


def wait_for(what, condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.01)


def processes_from(folder, name):
    """The IDs of the processes of that name whose program lies in the directory."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            is_named = (process / "comm").read_text() == f"{name}\n"
            if is_named and (process / "exe").readlink().is_relative_to(folder):
                found.append(int(process.name))
    return found
