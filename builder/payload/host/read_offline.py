"""The Python that reads a source archive for uv starts with this. It may be 3.6."""

import email
import glob
import os
import re
import socket
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def refuse(*arguments: "Any", **options: "Any") -> "Any":
    """Some setup.py would download."""
    raise OSError("tfbundle reads source archives without the network")


def mended(lines: "Any") -> "Any":
    """pip once accepted limits such as ">=3.", for which uv refuses the whole release."""
    if isinstance(lines, dict):
        return {key: mended(value) for key, value in lines.items()}
    if isinstance(lines, str):
        return re.sub(r"(?m)(\d)\.(?=\s*($|[,;]))", r"\1", lines)
    return [mended(line) for line in lines] if isinstance(lines, (list, tuple)) else lines


def is_plain(refused: str) -> bool:
    """Tells whether the archive in this directory has no code to compile, and is not named."""
    for _, _, names in os.walk("."):
        if any(re.search(r"(?i)\.(c|cc|cpp|cxx|cu|pyx|f|f90|rs)$", name) for name in names):
            return False
    with open("PKG-INFO", "rb") as file:
        name = email.message_from_binary_file(file).get("Name", "")
    return re.sub(r"[-_.]+", "-", name).lower() not in refused.split()


# As a last resort, a setup.py gets mocks for its tools, and loses what would use them.
HAS_MOCKS = bool(os.environ.get("TFBUNDLE_MOCKS"))
FOR_BUILDING = ("ext_modules", "cmdclass", "setup_requires", "cffi_modules", "include_dirs")


def setup(**given: "Any") -> "Any":
    for key in FOR_BUILDING if HAS_MOCKS else ():
        given.pop(key, None)
    keys = {"install_requires", "extras_require"}.intersection(given)
    return real_setup(**{**given, **{key: mended(given[key]) for key in keys}})


def setup_as_recorded(path: str) -> None:
    """An archive's egg-info holds what setup.py gave on its author's machine."""
    with open("PKG-INFO", "rb") as file:
        metadata = email.message_from_binary_file(file)
    with open(path) as file:
        parts = re.split(r"(?m)^\[(.*)\]$", file.read())
    real_setup(
        name=metadata["Name"],
        version=metadata["Version"],
        py_modules=[],
        install_requires=mended(parts[0]),
        extras_require=mended(dict(zip(parts[1::2], parts[2::2]))),
    )


def run_setup(backend: "Any", *arguments: "Any", **options: "Any") -> None:
    """No mock can answer a script that runs nvcc to learn its version."""
    recorded = glob.glob("*.egg-info/requires.txt") + glob.glob("src/*.egg-info/requires.txt")
    try:
        real_run_setup(backend, *arguments, **options)
    except (Exception, SystemExit) as error:
        if not recorded or type(error).__name__ == "SetupRequirementsError":
            raise
        setup_as_recorded(recorded[0])


socket.getaddrinfo = socket.gethostbyname = socket.socket.connect = refuse  # type: ignore
# The variable is removed, because a setup.py may start Python again in another directory.
if "TFBUNDLE_REFUSED" in os.environ and not (
    os.path.isfile("PKG-INFO") and is_plain(os.environ.pop("TFBUNDLE_REFUSED"))
):
    raise SystemExit("this source archive is not run yet")
try:
    setuptools = __import__("setuptools")  # type: Any
    real_setup, setuptools.setup = setuptools.setup, setup
    if HAS_MOCKS:
        setuptools.Distribution.fetch_build_eggs = lambda *_: []
        backends = __import__("setuptools.build_meta").build_meta._BuildMetaBackend
        real_run_setup, backends.run_setup = backends.run_setup, run_setup
        sys.meta_path.append(__import__("tfbundle_mocks").Finder())
except (ImportError, AttributeError):
    pass  # The archive has another build system.
