"""Does the launcher's work in a program that embeds the bundle's Python, such as R.

Packages find the bundle's lib/ through the run path of its interpreter, which that program lacks.
So each package's libraries are loaded before it, and the loader then finds them by their names.
"""

import contextlib
import os
import sys

import _tfbundle_facts as facts
from _tfbundle import ROOT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, List


def _lines(name: str) -> "List[str]":
    try:
        with open(ROOT + "/libexec/tfbundle/" + name, "rb") as file:
            return [os.fsdecode(line) for line in file.read().splitlines()]
    except FileNotFoundError:
        return []


class _Preloader:
    """Finds no module itself. builder/assemble/preloads.c writes the table."""

    def __init__(self) -> None:
        self._waiting = {words[0]: words[1:] for words in map(str.split, _lines("preloads"))}

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> None:
        for library in self._waiting.pop(name.partition(".")[0], []):
            import ctypes

            # The run path of ctypes itself leads to lib/. A library that does not load may be an
            # optional one, and otherwise the package reports it.
            with contextlib.suppress(OSError):
                ctypes.CDLL(library)

    def find_module(self, name: str, path: "Any" = None) -> None:
        """Old tools still call this on every finder."""


def _open_prefix() -> None:
    if os.path.lexists(facts.PREFIX_PATH):
        return
    with contextlib.suppress(OSError):
        folder = os.open(ROOT + "/prefix", os.O_RDONLY)
        try:
            os.dup2(folder, int(os.path.basename(facts.PREFIX_PATH)))
        finally:
            os.close(folder)


def start() -> None:
    _open_prefix()
    for line in _lines("variables"):
        name, _, value = line.partition("=")
        os.environ.setdefault(name, value.replace("${TFBUNDLE_ROOT}", ROOT))
    sys.meta_path.insert(0, _Preloader())
