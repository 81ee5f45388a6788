"""Reads what a project says of itself, in pyproject.toml, setup.cfg and setup.py."""

import configparser
import json
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from project_files import (
    File,
    Findings,
    Table,
    Unreadable,
    git_line,
    normal,
    project_of,
    with_marker,
)

SETUP_SECONDS = 120


def poetry_limits(text: str) -> str:
    """Turns Poetry's ^1.2, ~1.2, 1.2 and * into pip's syntax, which has no "or"."""
    choices = re.split(r"\s*\|\|?\s*", text.strip())
    limits = []
    for sign, version in re.findall(r"([<>=!~^]*)\s*([\w.*+!]+)", choices[-1]):
        numbers = [int(part) for part in re.findall(r"\d+", re.split(r"[^\d.]", version)[0])]
        if sign in ("^", "~") and numbers:
            first = next((i for i, number in enumerate(numbers) if number), len(numbers) - 1)
            last = first if sign == "^" else min(1, len(numbers) - 1)
            limits += [
                f">={version}",
                "<" + ".".join(map(str, [*numbers[:last], numbers[last] + 1])),
            ]
        elif version != "*":
            limits.append(("==" if sign in ("", "=") else sign) + version)
    return ",".join(limits)


def python_marker(limits: str | None) -> str | None:
    if not limits:
        return None
    choices = []
    for choice in re.split(r"\|\|?", limits):
        clauses = re.findall(r"([<>=!~]+)([^,]+)", poetry_limits(choice))
        choices.append(
            " and ".join(
                f"python_{'full_' * (v.count('.') > 1)}version {s} '{v}'" for s, v in clauses
            )
        )
    return " or ".join(choices) if all(choices) else None


def table_line(name: str, entry: Any, limits: str) -> str:
    """Poetry, Pipenv and uv describe a source with much the same keys."""
    name += f"[{','.join(entry['extras'])}]" if entry.get("extras") else ""
    if "git" in entry:
        revision = next(
            (entry[key] for key in ("rev", "ref", "tag", "branch") if key in entry), None
        )
        return git_line(name, entry["git"], revision, entry.get("subdirectory"))
    if "path" in entry:
        return f"{name} @ {entry['path']}"
    address = entry.get("url") or entry.get("file")
    return f"{name} @ {address}" if address else name + limits


def add_index(file: File, found: Findings, url: str, is_flat: bool = False) -> None:
    found.requirements.append(
        (file.place(url), f"--{'find-links' if is_flat else 'extra-index-url'} {url}")
    )


def read_poetry(file: File, poetry: Table, found: Findings) -> None:
    extras = poetry.get("extras", {})
    found.extras += map(normal, extras)
    wanted = list(map(normal, found.wanted_extras))
    chosen = {
        project_of(name) for extra in extras if normal(extra) in wanted for name in extras[extra]
    }
    for name, value in poetry.get("dependencies", {}).items():
        for entry in value if isinstance(value, list) else [value]:
            entry = entry if isinstance(entry, dict) else {"version": str(entry)}
            if entry.get("optional") and normal(name) not in chosen:
                continue
            limits = poetry_limits(entry.get("version", "*"))
            if name == "python" and re.fullmatch(r"==\d+\.\d+", limits):
                limits += ".*"
            platform = entry.get("platform") and f"sys_platform == '{entry['platform']}'"
            line = with_marker(
                table_line(name, entry, limits),
                python_marker(entry.get("python")),
                entry.get("markers"),
                platform,
            )
            found.requirements.append((file.place(f"{name} =", name), line))
    for source in poetry.get("source", []):
        if "url" in source:
            add_index(file, found, source["url"])


def read_uv_sources(file: File, uv: Table, found: Findings) -> None:
    used = set()
    for name, value in uv.get("sources", {}).items():
        for entry in value if isinstance(value, list) else [value]:
            is_foreign = re.search(r"==\s*.(darwin|win32)|!=\s*.linux", entry.get("marker", ""))
            if is_foreign or entry.get("extra", "") not in ("", *found.wanted_extras):
                continue
            used.add(entry.get("index"))
            if "index" not in entry and "workspace" not in entry:
                found.replace(name, file.place(f"{name} ="), table_line(name, entry, ""))
    for index in uv.get("index", []):
        if not index.get("explicit") or index.get("name") in used:
            add_index(file, found, index["url"], index.get("format") == "flat")
    for key in ("extra-index-url", "find-links"):
        for url in uv.get(key, []):
            add_index(file, found, url, key == "find-links")
    found.constraints += [
        (file.place(line), line) for line in uv.get("constraint-dependencies", [])
    ]


def require_files(file: File, names: Any, found: Findings) -> None:
    for name in [names] if isinstance(names, str) else names:
        included = file.beside(name.strip())
        if not included:
            raise Unreadable(f"{file.place(name.strip())}: '{name.strip()}' does not exist")
        found.require(included, included.text.splitlines())


def read_pyproject(file: File, found: Findings) -> bool:
    """Returns true if the file settles the requirements."""
    document = file.toml()
    project, tools = document.get("project", {}), document.get("tool", {})
    poetry, system = tools.get("poetry", {}), document.get("build-system", {})
    found.name, found.version = (project.get(key) or poetry.get(key) for key in ("name", "version"))
    if project or poetry:
        wish = tools.get("uv", {}).get("package", poetry.get("package-mode"))
        # uv installs a project only if it names a build system.
        is_uvs = "uv" in tools or (file.path.parent / "uv.lock").exists()
        found.is_package = bool(system or not is_uvs) if wish is None else wish
    is_dynamic = "dependencies" in project.get("dynamic", [])
    dynamic = tools.get("setuptools", {}).get("dynamic", {}).get("dependencies", {})
    found.require_python(file, project.get("requires-python"))
    found.require(file, project.get("dependencies", []))
    found.offer_extras(file, project.get("optional-dependencies", {}))
    require_files(file, dynamic.get("file", []), found)
    if "dependencies" not in project:
        read_poetry(file, poetry, found)
    read_uv_sources(file, tools.get("uv", {}), found)
    return bool(poetry or dynamic or (project and not is_dynamic))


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
    found.require_python(file, parser.get("options", "python_requires", fallback=None))
    required = parser.get("options", "install_requires", fallback="").strip()
    if required.startswith("file:"):
        require_files(file, required.removeprefix("file:").split(","), found)
    else:
        found.require(file, required.splitlines())
    if parser.has_section("options.extras_require"):
        found.offer_extras(
            file,
            {key: value.splitlines() for key, value in parser["options.extras_require"].items()},
        )


def run_setup(file: File, python: str, found: Findings) -> None:
    with tempfile.NamedTemporaryFile("r") as report:
        command = [python, "-B", str(Path(__file__).with_name("capture_setup.py")), report.name]
        try:
            result = subprocess.run(
                command,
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
        given = json.loads(report.read() or "null")
    if given is None:
        line = (re.findall(r'setup\.py", line (\d+)', result.stderr) or ["1"])[-1]
        cause = (result.stderr.strip().splitlines() or ["it ended before setup()"])[-1]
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
