"""Prints, as JSON, what it takes to build a source archive. Nothing in the archive is run.

Usage: read_source.py ARCHIVE SUBDIRECTORY
"""

import ast
import configparser
import json
import re
import sys
import tarfile
import zipfile
from collections.abc import Iterator

import tomllib

SETTINGS = ("pyproject.toml", "setup.py", "setup.cfg")
COMPILES = (
    r"Extension|ext[_-]modules|cythonize|cffi_modules|build_ext|build_clib|meson|[Cc][Mm]ake|skbuild"
    r"|scikit.build|numpy.distutils"
)
# Old setup.py files import these without declaring them.
UNDECLARED = {"Cython": "cython<3", "numpy": "numpy", "pybind11": "pybind11", "cffi": "cffi"}


def members_of(path: str) -> Iterator[tuple[str, bytes]]:
    """Gives each file's name below the top folder, and the content of those that are settings."""
    if not tarfile.is_tarfile(path):
        with zipfile.ZipFile(path) as zipped:
            for name in zipped.namelist():
                yield name.partition("/")[2], zipped.read(name) if name.endswith(SETTINGS) else b""
        return
    with tarfile.open(path) as archive:
        for member in archive:
            file = archive.extractfile(member) if member.isfile() else None
            content = file.read() if file and member.name.endswith(SETTINGS) else b""
            yield member.name.removeprefix("./").partition("/")[2], content


def setup_requires(script: str, settings: str) -> list[str]:
    """Follows a name to the list that was assigned to it, as setup.py files often have one."""
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read_string(settings)
        nodes = list(ast.walk(ast.parse(script)))
    except (SyntaxError, ValueError, configparser.Error):
        return []
    values = [n.value for n in nodes if isinstance(n, ast.keyword) and n.arg == "setup_requires"]
    names = {n.id for value in values for n in ast.walk(value) if isinstance(n, ast.Name)}
    assigned = [n for n in nodes if isinstance(n, ast.Assign) and isinstance(n.value, ast.List)]
    values += [n.value for n in assigned if ast.unparse(n.targets[0]) in names][:1]
    lists = [n for value in values for n in ast.walk(value) if isinstance(n, ast.List | ast.Tuple)]
    lines = [str(n.value) for items in lists for n in items.elts if isinstance(n, ast.Constant)]
    lines += parser.get("options", "setup_requires", fallback="").splitlines()
    return [line for line in lines if re.match(r"\s*\w", line) and "pytest" not in line]


def describe(path: str, folder: str) -> dict[str, object]:
    files = dict(members_of(path))
    project, script, settings = (
        files.get(f"{folder}/{name}".lstrip("/"), b"").decode("utf-8-sig", "replace")
        for name in SETTINGS
    )
    system = tomllib.loads(project).get("build-system", {})
    requires = list(system.get("requires", ["setuptools", "wheel"]))
    requires += setup_requires(script, settings)
    endings = {name.rpartition(".")[2] for name in files}
    is_compiled = bool(
        endings & {"c", "cc", "cpp", "cxx", "cu", "pyx"}
        and re.search(COMPILES, project + script + settings)
    )
    if "pkg_resources" in script:
        requires.append("setuptools<81")
    if is_compiled and not system and "cython" not in str(requires).lower():
        is_bare = any(
            n.endswith(".pyx") and not {n[:-3] + "c", n[:-3] + "cpp"} & set(files) for n in files
        )
        script += "\nimport Cython" * is_bare
    for module, line in UNDECLARED.items():
        is_declared = system or module.lower() in str(requires).lower()
        if is_compiled and not is_declared and re.search(rf"(?m)^(import|from) {module}\b", script):
            requires.append(line)
    return {"requires": requires, "compiled": is_compiled, "cuda": is_compiled and "cu" in endings}


try:
    json.dump(describe(*sys.argv[1:]), sys.stdout)
except (tarfile.TarError, zipfile.BadZipFile, tomllib.TOMLDecodeError) as error:
    sys.exit(f"cannot read it: {error}")
