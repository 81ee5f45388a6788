"""Runs ./setup.py as far as its call of setup(), and writes the arguments to a JSON file.

Nothing is built, so a module that is not installed, such as torch or Cython, is replaced by a
stand-in. This runs under the target's Python, which may be 3.5.
"""

import importlib.machinery
import json
import os
import runpy
import sys
import types
from unittest import mock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, List

REPORT = sys.argv[1]
ALWAYS_REPLACED = ("setuptools", "skbuild")


def lines_of(value: "Any") -> "List[str]":
    if isinstance(value, str):
        return value.splitlines()
    if isinstance(value, mock.Mock):
        raise SystemExit("its requirements come from a module that is not installed")
    return [line for item in value or () for line in str(item).splitlines()]


def setup(**given: "Any") -> None:
    found = {key: lines_of(given[key]) for key in ["install_requires"] if key in given}  # type: Any
    found["extras"] = {
        name: lines_of(lines) for name, lines in (given.get("extras_require") or {}).items()
    }
    for key in ("name", "version", "python_requires"):
        if isinstance(given.get(key), (str, int, float)):
            found[key] = str(given[key])
    found["pbr"] = bool(given.get("pbr"))
    with open(REPORT, "w") as report:
        json.dump(found, report)
    os._exit(0)


def parse_requirements(text: "Any") -> "List[str]":
    lines = (line.split(" #")[0].strip() for line in lines_of(text))
    return [line for line in lines if line and not line.startswith("#")]


class Anything(mock.MagicMock):
    """It can be called, and a class can be derived from it."""

    def __init__(self, *arguments: "Any", **options: "Any") -> None:
        super().__init__(**({} if arguments else options))


class StandIn(types.ModuleType):
    def __getattr__(self, name: str) -> "Any":
        if name == "__all__":
            return ["setup", "find_packages", "Extension"]
        if name.startswith("__") and name != "__version__":
            raise AttributeError(name)
        known = {"setup": setup, "parse_requirements": parse_requirements, "__version__": "99.0.0"}
        return known.get(name) or Anything()


class Finder:
    def __init__(self, is_last: bool) -> None:
        self.is_last = is_last

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        # The standard library tries modules that may be absent, and must find them so.
        frame = sys._getframe(1)
        while frame.f_back and frame.f_code.co_filename.startswith("<frozen"):
            frame = frame.f_back
        is_projects = os.path.abspath(frame.f_code.co_filename).startswith(os.getcwd())
        is_replaced = name.split(".")[0] in ALWAYS_REPLACED or name == "distutils.core"
        if is_replaced or (self.is_last and is_projects):
            return importlib.machinery.ModuleSpec(name, self, is_package=True)  # type: ignore
        return None

    def create_module(self, spec: "Any") -> StandIn:
        return StandIn(spec.name)

    def exec_module(self, module: StandIn) -> None:
        """A stand-in has no code."""


sys.meta_path.insert(0, Finder(False))
sys.meta_path.append(Finder(True))
sys.path.insert(0, os.getcwd())
sys.argv = ["setup.py", "egg_info"]
runpy.run_path(os.path.abspath("setup.py"), run_name="__main__")
raise SystemExit("it never calls setup()")
