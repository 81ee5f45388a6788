"""Lets a setup.py reach its call of setup() without torch, Cython or whatever else it imports.

This runs under the target's Python, which may be 3.5.
"""

import importlib.machinery
import os
import sys
import types
from unittest import mock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Dict  # noqa: F401

# A mock is true, so a script would take PyTorch for its build for AMD's GPUs.
KNOWN = {
    "__version__": "99.0.0",
    "IS_HIP_EXTENSION": False,
    "ROCM_HOME": None,
    "version": types.SimpleNamespace(hip=None, cuda="12.0"),
}  # type: Dict[str, Any]


class Anything(mock.MagicMock):
    """It can be called, and a class can be derived from it."""

    def __init__(self, *arguments: "Any", **options: "Any") -> None:
        super().__init__(**({} if arguments else options))


class StandIn(types.ModuleType):
    def __getattr__(self, name: str) -> "Any":
        if name.startswith("__") and name not in KNOWN:
            raise AttributeError(name)
        return KNOWN[name] if name in KNOWN else Anything()


def project_imports(name: str) -> bool:
    """The standard library tries modules that may be absent, and must find them so."""
    frame = sys._getframe(2)
    while frame.f_back and frame.f_code.co_filename.startswith("<frozen"):
        frame = frame.f_back
    return os.path.abspath(frame.f_code.co_filename).startswith(os.getcwd())


class Finder:
    def __init__(self, wants: "Callable[[str], bool]" = project_imports) -> None:
        self.wants = wants

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if self.wants(name):
            return importlib.machinery.ModuleSpec(name, self, is_package=True)  # type: ignore
        return None

    def create_module(self, spec: "Any") -> StandIn:
        return StandIn(spec.name)

    def exec_module(self, module: StandIn) -> None:
        """A mock has no code."""
