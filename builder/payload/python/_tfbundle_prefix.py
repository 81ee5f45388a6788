"""Keeps conda's prefix open in child processes, where subprocess would close its descriptor."""

import _posixsubprocess
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

DESCRIPTOR = 987  # This is PREFIX_FD, of runtime-check/common/prefix.h.
real_fork_exec = _posixsubprocess.fork_exec  # type: Any


def fork_exec(words: "Any", programs: "Any", closes: bool, kept: "Any", *rest: "Any") -> "Any":
    if os.path.isdir("/proc/self/fd/{}/bin".format(DESCRIPTOR)):
        kept = type(kept)(sorted(set(kept) | {DESCRIPTOR}))
    return real_fork_exec(words, programs, closes, kept, *rest)


_posixsubprocess.fork_exec = fork_exec
