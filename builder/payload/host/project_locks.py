"""Reads Pipfiles, and the locks of Pipenv, Poetry, uv and pip.

Beside the project's own requirements, a lock gives constraints. Alone, it gives requirements.
"""

import json
import re
from collections import Counter
from urllib.parse import parse_qs, urlsplit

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
from project_metadata import add_index, python_marker, table_line


def add_pin(file: File, found: Findings, name: str, line: str, is_alone: bool) -> None:
    place = file.place(f'name = "{name}"', f'"{name}":', name)
    if is_alone:
        found.requirements.append((place, line))
    elif " @ " not in line:
        found.constraints.append((place, line))
    elif any(project_of(old) == normal(name) for _, old in found.requirements):
        found.replace(name, place, line)
    else:
        found.requirements.append((place, line))


def pipenv_line(name: str, value: str | Table) -> str:
    entry = value if isinstance(value, dict) else {"version": value}
    limits = entry.get("version", "*").replace("*", "", entry.get("version", "*") == "*")
    keys = ("os_name", "sys_platform", "platform_machine", "platform_system", "python_version")
    markers = [f"{key} {entry[key]}" for key in keys if key in entry]
    return with_marker(table_line(name, entry, limits), entry.get("markers"), *markers)


def read_pipenv_head(file: File, sources: list[Table], needs: Table, found: Findings) -> None:
    release = needs.get("python_full_version") or needs.get("python_version")
    if release:
        found.requirements.append(
            (
                file.place("python_version", release),
                f"python =={'.'.join(str(release).split('.')[:2])}.*",
            )
        )
    for source in sources:
        if source.get("name") != "pypi":
            add_index(file, found, source["url"])


def read_pipfile(file: File, found: Findings) -> None:
    document = file.toml()
    read_pipenv_head(file, document.get("source", []), document.get("requires", {}), found)
    found.extras += [key.removesuffix("-packages") for key in document if key.endswith("-packages")]
    for section in ("packages", *(f"{extra}-packages" for extra in found.wanted_extras)):
        for name, value in document.get(section, {}).items():
            found.requirements.append((file.place(f"{name} =", name), pipenv_line(name, value)))


def read_pipfile_lock(file: File, found: Findings, is_alone: bool) -> None:
    try:
        document = json.loads(file.text)
    except json.JSONDecodeError as error:
        raise Unreadable(
            f"{file.label}:{error.lineno}:{error.colno}: {error.msg}; run 'pipenv lock'"
        ) from None
    if is_alone:
        head = document.get("_meta", {})
        read_pipenv_head(file, head.get("sources", []), head.get("requires", {}), found)
    for section in ("default", "develop")[: 1 + ("dev" in found.wanted_extras)]:
        for name, entry in document.get(section, {}).items():
            line = pipenv_line(name, entry if is_alone else {**entry, "extras": None})
            add_pin(file, found, name, line, is_alone)


def read_poetry_lock(file: File, found: Findings, is_alone: bool) -> None:
    packages = file.toml().get("package", [])
    counts = Counter(package["name"] for package in packages)
    for package in packages:
        name, source, marker = package["name"], package.get("source", {}), package.get("markers")
        is_main = "main" in package.get("groups", [package.get("category", "main")])
        if (is_alone or source) and (not is_main or package.get("optional")):
            continue
        marker = marker.get("main") if isinstance(marker, dict) else marker
        if not marker and counts[name] > 1:
            marker = python_marker(package.get("python-versions"))
        line = f"{name}=={package['version']}"
        if source.get("type") == "git":
            line = git_line(
                name, source["url"], source.get("resolved_reference"), source.get("subdirectory")
            )
        elif source.get("type") == "legacy":
            add_index(file, found, source["url"])
        elif source:
            line = f"{name} @ {source['url']}"
        add_pin(file, found, name, with_marker(line, without_extras(marker)), is_alone)


def without_extras(marker: str | None) -> str | None:
    """The extras are settled by now, so a test of one counts as true."""
    return marker and re.sub(r"""extra\s*[=!]=\s*['"][^'"]*['"]""", "os_name == 'posix'", marker)


def uv_line(package: Table) -> str | None:
    name, source = package["name"], package.get("source", {})
    if "git" in source:
        parts = urlsplit(source["git"])
        url = parts._replace(query="", fragment="").geturl()
        return git_line(
            name, url, parts.fragment, parse_qs(parts.query).get("subdirectory", [""])[0]
        )
    address = next(
        (
            source[key]
            for key in ("url", "path", "directory", "editable", "virtual")
            if key in source
        ),
        None,
    )
    if address:
        return None if address == "." or "virtual" in source else f"{name} @ {address}"
    markers = dict.fromkeys(map(without_extras, package.get("resolution-markers", [])))
    return with_marker(
        f"{name}=={package['version']}", " or ".join(f"({marker})" for marker in markers)
    )


def read_uv_lock(file: File, found: Findings, is_alone: bool) -> None:
    document = file.toml()
    packages = document.get("package", [])
    roots = [
        p
        for p in packages
        if "." in (p.get("source", {}).get(key) for key in ("editable", "virtual"))
    ]
    if is_alone:
        found.require_python(file, document.get("requires-python"))
        for entry in (entry for root in roots for entry in root.get("dependencies", [])):
            extras = f"[{','.join(entry['extra'])}]" if "extra" in entry else ""
            found.require(file, [entry["name"] + extras], without_extras(entry.get("marker")))
    registries = Counter(package.get("source", {}).get("registry") for package in packages)
    usual = registries.most_common(1)[0][0] if packages else None
    indexes = {
        line.split()[-1].rstrip("/") for _, line in found.requirements if line.startswith("--")
    }
    # A package may be locked once for each index. The one from an index that is in use counts.
    special = [
        p for p in packages if p.get("source", {}).get("registry", "").rstrip("/") in indexes
    ]
    for package in packages:
        is_usual = package.get("source", {}).get("registry") in (usual, None)
        is_outranked = any(other["name"] == package["name"] for other in special)
        line = uv_line(package)
        if line and (package in special or (is_usual and not is_outranked)):
            add_pin(file, found, package["name"], line, is_alone and not roots)


def read_pylock(file: File, found: Findings) -> None:
    document = file.toml()
    found.require_python(file, document.get("requires-python"))
    wanted = [*found.wanted_extras, *document.get("default-groups", [])]
    for package in document.get("packages", []):
        name, vcs = package["name"], package.get("vcs")
        own = package.get("directory") or package.get("archive")
        if vcs:
            line = git_line(
                name, vcs.get("url") or vcs["path"], vcs["commit-id"], vcs.get("subdirectory")
            )
        elif own:
            line = f"{name} @ {own.get('url') or own['path']}"
        else:
            line = f"{name}=={package['version']}"
        if "index" in package and not vcs and not own:
            add_index(file, found, package["index"])
        # A marker such as "'dev' in extras" selects by what the installer was asked for.
        marker = re.sub(
            r"""['"]([\w.-]+)['"] in (extras|dependency_groups)""",
            lambda test: f"os_name {'==' if test[1] in wanted else '!='} 'posix'",
            package.get("marker", ""),
        )
        add_pin(file, found, name, with_marker(line, marker), True)
    found.extras += [*document.get("extras", []), *document.get("dependency-groups", [])]
