"""Prints, as JSON, what it takes to build a source archive. Nothing in the archive is run.

Usage: read_source.py ARCHIVE SUBDIRECTORY
"""

import ast
import calendar
import configparser
import json
import re
import sys
import tarfile
import zipfile
from collections.abc import Iterator

import tomllib

SETTINGS = ("pyproject.toml", "setup.py", "setup.cfg", "PKG-INFO")
READ = (*SETTINGS, "Cargo.lock", "Cargo.toml")
FORTRAN = {"f", "for", "f77", "f90", "f95", "F", "F90"}
COMPILES = (
    r"Extension|ext[_-]modules|cythonize|cffi_modules|build_ext|build_clib|meson|[Cc][Mm]ake|skbuild"
    r"|scikit.build|numpy.distutils"
)
# Old setup.py files import these without declaring them.
UNDECLARED = {"Cython": "cython<3", "numpy": "numpy", "pybind11": "pybind11", "cffi": "cffi"}
# Cython 3 breaks much code from before its release. Reproducible archives have no true times.
OLDEST_TRUE_TIME, CYTHON_3 = (calendar.timegm((year, 7, 17, 0, 0, 0)) for year in (2000, 2023))
# Build systems look for these on PATH, or ask for them only once they run.
RUN_BY_NAME = {
    "cmake": r"(?i)cmake|skbuild|scikit.build",
    "patchelf": "mesonpy",
    "setuptools_scm": "metadata.setuptools_scm",
}


def members_of(path: str) -> Iterator[tuple[str, bytes, float]]:
    """Gives each file's name below the top level, its content if a setting, and its time."""
    if not tarfile.is_tarfile(path):
        with zipfile.ZipFile(path) as zipped:
            for info in zipped.infolist():
                content = zipped.read(info) if info.filename.endswith(READ) else b""
                yield info.filename.partition("/")[2], content, calendar.timegm(info.date_time)
        return
    with tarfile.open(path) as archive:
        for member in archive:
            file = archive.extractfile(member) if member.isfile() else None
            content = file.read() if file and member.name.endswith(READ) else b""
            yield member.name.removeprefix("./").partition("/")[2], content, member.mtime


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


def is_dynamic(project: str, metadata: str) -> bool:
    """Tells whether uv has to run setup.py to learn what the archive requires."""
    settings = tomllib.loads(project)
    backend = settings.get("build-system", {}).get("build-backend", "setuptools")
    is_stated = re.search(r"(?m)^Metadata-Version: 2\.[2-9]", metadata) and not re.search(
        r"(?mi)^Dynamic: (requires-dist|requires-python|provides-extra)", metadata
    )
    return backend.startswith("setuptools") and "project" not in settings and not is_stated


def list_crates(files: dict[str, bytes]) -> list[list[str]]:
    """Only a Cargo.lock gives the hashes of what cargo would download."""
    manifests, locks = (
        [
            tomllib.loads(content.decode())
            for name, content in files.items()
            if name.endswith(ending)
        ]
        for ending in ("Cargo.toml", "Cargo.lock")
    )
    if not locks and any(manifest.get("dependencies") for manifest in manifests):
        sys.exit("its Rust code has no Cargo.lock to pin its crates; take a release with a wheel")
    crates = set()
    for lock in locks:
        for crate in lock.get("package", []):
            name, version, source = crate["name"], crate["version"], crate.get("source", "")
            old_key = f"checksum {name} {version} ({source})"
            checksum = crate.get("checksum") or lock.get("metadata", {}).get(old_key)
            if source and not (checksum and re.search(r"crates\.io", source)):
                sys.exit(f"its crate {name} is not from crates.io; take a release with a wheel")
            if source:
                crates.add((name, version, checksum))
    return sorted(map(list, crates))


def describe(path: str, folder: str) -> dict[str, object]:
    members = list(members_of(path))
    files = {name: content for name, content, _ in members}
    project, script, settings, metadata = (
        files.get(f"{folder}/{name}".lstrip("/"), b"").decode("utf-8-sig", "replace")
        for name in SETTINGS
    )
    system = tomllib.loads(project).get("build-system", {})
    requires = list(system.get("requires", ["setuptools", "wheel"]))
    requires += setup_requires(script, settings)
    endings = {name.rpartition(".")[2] for name in files}
    is_compiled = bool(
        endings & {"c", "cc", "cpp", "cxx", "cu", "pyx", *FORTRAN}
        and re.search(COMPILES, project + script + settings)
    )
    has_rust = "rs" in endings and bool(re.search(r"maturin|setuptools.rust", project + script))
    if has_rust and not re.search(r"maturin|setuptools.rust", str(requires)):
        requires.append("setuptools-rust")
    for tool, sign in RUN_BY_NAME.items():
        if is_compiled and re.search(sign, project + script) and tool not in str(requires):
            requires.append(tool)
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
    newest = max((time for _, _, time in members), default=0)
    if OLDEST_TRUE_TIME < newest < CYTHON_3 and re.search(r"(?i)cython(?![ =>~]*3)", str(requires)):
        requires.append("cython<3; python_version < '3.13'")
    inside = f"{folder}/".lstrip("/")
    has_cuda = any(name.endswith(".cu") and name.startswith(inside) for name in files)
    # Only sources that have these get the keys, because locks hold a digest of this answer.
    languages: dict[str, object] = {"crates": list_crates(files)} if has_rust else {}
    if is_compiled and endings & FORTRAN:
        languages["fortran"] = True
    return languages | {
        "requires": requires,
        "compiled": is_compiled or has_rust,
        "cuda": is_compiled and has_cuda,
        "dynamic": is_dynamic(project, metadata),
    }


try:
    json.dump(describe(*sys.argv[1:]), sys.stdout)
except (tarfile.TarError, zipfile.BadZipFile, tomllib.TOMLDecodeError) as error:
    sys.exit(f"cannot read it: {error}")
