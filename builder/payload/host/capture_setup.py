"""Runs ./setup.py as far as its call of setup(), and writes the arguments to a JSON file.

Nothing is built, so with "mocks" as the second argument, a module that is not installed, such as
torch or Cython, is replaced by a mock. This runs under the target's Python, which may be 3.5.
"""

import json
import os
import runpy
import sys
from unittest import mock

from tfbundle_mocks import KNOWN, Finder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, List

REPORT = sys.argv[1]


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


def is_replaced(name: str) -> bool:
    return name.split(".")[0] in ("setuptools", "skbuild", "distutils")


KNOWN.update(setup=setup, parse_requirements=parse_requirements)
KNOWN["__all__"] = ["setup", "find_packages", "Extension"]
sys.meta_path.insert(0, Finder(is_replaced))
if sys.argv[2] == "mocks":
    sys.meta_path.append(Finder())
sys.path.insert(0, os.getcwd())
sys.argv = ["setup.py", "egg_info"]
runpy.run_path(os.path.abspath("setup.py"), run_name="__main__")
raise SystemExit("it never calls setup()")
