"""Runs ./setup.py with setuptools in place, as pip does for a project with no pyproject.toml."""

import importlib
import os
import shutil
import subprocess
import sys
import tokenize

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Dict, List, Tuple

NO_PACKAGES = ("build", "doc", "docs", "examples", "notebooks", "scripts", "test", "tests")


def ignored_paths() -> "Tuple[str, ...]":
    """A job's output may hold copies of the code. git is on PATH only where it has a repository."""
    if not shutil.which("git"):
        return ()
    command = "git ls-files -z --others --ignored --exclude-standard --directory"
    return tuple(os.fsdecode(subprocess.check_output(command.split())).split("\0")[:-1])


def packages_below(top: str, ignored: "Tuple[str, ...]") -> "List[str]":
    folders = [
        folder for folder, _, names in os.walk(top) if any(name.endswith(".py") for name in names)
    ]
    return [
        folder.replace("/", ".")
        for folder in folders
        if "." not in folder and not (folder + "/").startswith(ignored)
    ]


def complete_packages(given: "Dict[str, Any]") -> None:
    """Many projects work only under `pip install -e`, because setup() misses some modules."""
    modules, packages = list(given.get("py_modules") or []), list(given.get("packages") or [])
    tops = [name for name in modules if os.path.isdir(name) and not os.path.isfile(name + ".py")]
    if not modules and not packages:
        tops = [name for name in os.listdir(".") if os.path.isdir(name) and name not in NO_PACKAGES]
    given["py_modules"] = [name for name in modules if name not in tops]
    ignored = ignored_paths()
    found = [packages_below(top, ignored) for top in tops + packages]
    given["packages"] = sorted(set(packages).union(*found))


def complete_data(given: "Dict[str, Any]") -> None:
    data = given["package_data"] = dict(given.get("package_data") or {})
    for package in given["packages"]:
        top = package.replace(".", "/")
        files = [os.path.join(folder, name) for folder, _, names in os.walk(top) for name in names]
        data[package] = sorted(
            os.path.relpath(path, top) for path in files if not path.endswith(".py")
        )


def setup(**given: "Any") -> "Any":
    # The lock holds whatever a build needs. setuptools would try to download it.
    given.pop("setup_requires", None)
    is_explicit = "packages" in given or "py_modules" in given
    wanted = os.environ.get("TFBUNDLE_COMPLETE")
    if wanted and is_explicit and not given.get("package_dir"):
        complete_packages(given)
        if wanted == "files":
            complete_data(given)
    return real_setup(**given)


importlib.import_module("setuptools")
# setuptools' own setup() ends by calling this one.
core = importlib.import_module("distutils.core")  # type: Any
real_setup, core.setup = core.setup, setup
tools = sys.modules["setuptools"]  # type: Any
tools.setup = setup
# From release 60 on, the setup() that was just replaced also turns on the build's log.
if "setuptools.logging" in sys.modules:
    sys.modules["setuptools.logging"].configure()
sys.argv[0] = os.path.abspath("setup.py")
with tokenize.open(sys.argv[0]) as file:
    source = file.read()
exec(compile(source, sys.argv[0], "exec"), {"__name__": "__main__", "__file__": sys.argv[0]})
