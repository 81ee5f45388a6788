"""Does the launcher's work in a program that embeds the bundle's Python, such as R.

Packages find the bundle's lib/ through the run path of its interpreter, which that program lacks.
So each package's libraries are loaded before it, and the loader then finds them by their names.
"""

import contextlib
import os

import _tfbundle_finder as finder
from _tfbundle import ROOT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, List


def _lines(path: str) -> "List[str]":
    try:
        with open(ROOT + "/" + path, "rb") as file:
            return [os.fsdecode(line) for line in file.read().splitlines()]
    except FileNotFoundError:
        return []


# builder/assemble/preloads.c writes this table.
_waiting = {words[0]: words[1:] for words in map(str.split, _lines("@PRELOADS_FILE@"))}


def preload(name: str, path: "Any") -> None:
    for library in _waiting.pop(name, []):
        import ctypes

        # The run path of ctypes itself leads to lib/. A library that does not load may be an
        # optional one, and otherwise the package reports it.
        with contextlib.suppress(OSError):
            ctypes.CDLL(library)


def _open_prefix() -> None:
    if os.path.lexists("@PREFIX_PATH@"):
        return
    with contextlib.suppress(OSError):
        folder = os.open(ROOT + "/@PREFIX_FOLDER@", os.O_RDONLY)
        try:
            os.dup2(folder, int("@PREFIX_FD@"))
        finally:
            os.close(folder)


def start() -> None:
    _open_prefix()
    for line in _lines("@VARIABLES_FILE@"):
        name, _, value = line.partition("=")
        os.environ.setdefault(name, value.replace("@VARIABLES_ROOT@", ROOT))
    finder.add(finder.FIND, " ".join(_waiting), "_tfbundle_embedded.preload")
