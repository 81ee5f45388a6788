"""Reads what a project says of itself, in pyproject.toml, setup.cfg and setup.py."""

import configparser
import json
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from project_files import File, Findings, Unreadable, normal
from project_pixi import read_pixi
from project_poetry import read_poetry
from project_uv import default_groups, read_uv

SETUP_SECONDS = 120


def files_named(file: File, names: Any) -> list[File]:
    files = []
    for name in map(str.strip, [names] if isinstance(names, str) else names):
        included = file.beside(name)
        if not included:
            raise Unreadable(f"{file.place(name)}: '{name}' does not exist")
        files.append(included)
    return files


def require_files(file: File, names: Any, found: Findings) -> None:
    for included in files_named(file, names):
        found.require(included, included.text.splitlines())


def read_groups(file: File, found: Findings) -> None:
    """Reads the groups of PEP 735, and selects those that uv or Poetry installs by default."""
    groups = {normal(name): lines for name, lines in file.toml.get("dependency-groups", {}).items()}
    tools = file.toml.get("tool", {})
    if "dev-dependencies" in tools.get("uv", {}):
        groups["dev"] = groups.get("dev", []) + tools["uv"]["dev-dependencies"]
    poetry = {normal(name): one for name, one in tools.get("poetry", {}).get("group", {}).items()}
    found.groups += groups
    found.want_default_groups(default_groups(tools.get("uv", {}), list(groups), found))
    if "poetry" in tools or file.beside("poetry.lock"):
        found.want_default_groups(
            name for name in groups | poetry if not poetry.get(name, {}).get("optional")
        )
    wanted = found.wanted_groups
    for name in wanted:
        entries = groups.get(name, [])
        found.require_parts(file, [entry for entry in entries if not isinstance(entry, dict)])
        included = [entry["include-group"] for entry in entries if isinstance(entry, dict)]
        included += poetry.get(name, {}).get("include-groups", [])
        wanted += [other for other in map(normal, included) if other not in wanted]


def read_pyproject(file: File, found: Findings) -> bool:
    """Returns true if the file settles the requirements."""
    project, tools = file.toml.get("project", {}), file.toml.get("tool", {})
    poetry, system = tools.get("poetry", {}), file.toml.get("build-system", {})
    found.name, found.version = (project.get(key) or poetry.get(key) for key in ("name", "version"))
    if project or poetry:
        wish = tools.get("uv", {}).get("package", poetry.get("package-mode"))
        # uv installs the project itself only if it names a build system.
        is_uvs = found.is_main and ("uv" in tools or file.beside("uv.lock"))
        found.is_package = bool(system or not is_uvs) if wish is None else wish
    is_dynamic = "dependencies" in project.get("dynamic", [])
    dynamic = tools.get("setuptools", {}).get("dynamic", {})
    extras = dict(project.get("optional-dependencies", {}))
    for name, entry in dynamic.get("optional-dependencies", {}).items():
        extras[name] = [
            line for one in files_named(file, entry["file"]) for line in one.text.splitlines()
        ]
    found.require_python(file, project.get("requires-python"))
    found.require(file, project.get("dependencies", []))
    require_files(file, dynamic.get("dependencies", {}).get("file", []), found)
    read_groups(file, found)
    found.offer_extras(file, extras)
    read_poetry(file, poetry, "dependencies" in project, found)
    read_uv(file, found)
    read_pixi(file, tools.get("pixi", {}), found)
    return bool(poetry or "dependencies" in dynamic or (project and not is_dynamic))


def read_setup_cfg(file: File, found: Findings) -> None:
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_string(file.text)
    except configparser.Error as error:
        line = getattr(error, "lineno", None) or getattr(error, "errors", [(1,)])[0][0]
        raise Unreadable(
            f"{file.label}:{line}: this line is no section, key or indented value, or repeats one"
        ) from None
    found.name = found.name or parser.get("metadata", "name", fallback=None)
    found.version = found.version or parser.get("metadata", "version", fallback=None)
    found.is_package |= parser.has_option("metadata", "name")
    section = parser["options"] if parser.has_section("options") else {}
    options = {key.replace("-", "_"): value for key, value in section.items()}
    found.require_python(file, options.get("python_requires"))
    required = options.get("install_requires", "")
    if required.startswith("file:"):
        require_files(file, required.removeprefix("file:").split(","), found)
    else:
        # In a list of one line, a semicolon before a name parts two requirements.
        found.require(
            file,
            re.split(
                r"\n|;(?=\s*(?!(?:python|platform|sys|os|implementation)[_.]|extra\b)\w)", required
            ),
        )
    if parser.has_section("options.extras_require"):
        found.offer_extras(
            file,
            {key: value.splitlines() for key, value in parser["options.extras_require"].items()},
        )


def capture_setup(file: File, python: str, mode: str) -> tuple[Any, str]:
    """Returns the arguments of setup(), or None, and what the script wrote to standard error."""
    with tempfile.NamedTemporaryFile("r") as report:
        script = str(Path(__file__).with_name("capture_setup.py"))
        try:
            result = subprocess.run(
                [python, "-B", script, report.name, mode],
                cwd=file.path.parent,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=SETUP_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise Unreadable(
                f"{file.label} did not finish within {SETUP_SECONDS} seconds"
            ) from None
        return json.loads(report.read() or "null"), result.stderr


def run_setup(file: File, python: str, found: Findings) -> None:
    given, messages = capture_setup(file, python, "mocks")
    # A script that can do without a module may be misled by a mock of it.
    if given is None:
        given, _ = capture_setup(file, python, "plain")
    if given is None:
        line = (re.findall(r'setup\.py", line (\d+)', messages) or ["1"])[-1]
        cause = (messages.strip().splitlines() or ["it ended before setup()"])[-1]
        raise Unreadable(
            f"{file.label}:{line}: {cause}; name the project's requirements file instead"
        )
    found.name, found.version = (
        found.name or given.get("name"),
        found.version or given.get("version"),
    )
    found.require_python(file, given.get("python_requires"))
    found.require(file, given.get("install_requires", []))
    found.offer_extras(file, given["extras"])
    if given["pbr"] and file.beside("requirements.txt"):
        require_files(file, "requirements.txt", found)


def read_metadata(folder: Path, label: str, python: str | None, found: Findings) -> None:
    """setup.py is run only with `python`, and only if nothing else tells."""
    pyproject, config, script = (
        File(folder / name, str(Path(label, name))) if (folder / name).is_file() else None
        for name in ("pyproject.toml", "setup.cfg", "setup.py")
    )
    is_settled = bool(pyproject and read_pyproject(pyproject, found))
    if config and not is_settled:
        read_setup_cfg(config, found)
    found.is_package |= bool(script)
    found.needs_setup = bool(script and not is_settled and not python)
    if script and not is_settled and python:
        run_setup(script, python, found)
