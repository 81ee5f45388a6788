"""Reads Pipfiles, and the locks of Pipenv and pip."""

import json

from project_files import (
    File,
    Findings,
    Lines,
    Table,
    Unreadable,
    git_line,
    normal,
    table_line,
    with_marker,
    without_extras,
)

PIPFILE_SETTINGS = ("source", "requires", "pipenv", "scripts", "_meta")
PIPFILE_ALIASES = {"packages": "default", "dev-packages": "dev", "develop": "dev"}


def read_pipenv(file: File, document: Table, found: Findings) -> Lines:
    """Returns the packages of the selected categories. Pipenv takes a package from the source that
    it names, and otherwise from the first."""
    head = document.get("_meta", document)
    sources = head.get("source") or head.get("sources", [])
    urls = {"pypi": "pypi"} | {source.get("name"): source["url"] for source in sources}
    keys = ("os_name", "sys_platform", "platform_machine", "platform_system", "python_version")
    lines, named = [], set()
    for section in (key for key in document if key not in PIPFILE_SETTINGS):
        category = normal(PIPFILE_ALIASES.get(section, section.removesuffix("-packages")))
        is_wanted = category in ("default", *found.wanted_extras, *found.wanted_groups)
        if category != "default" and document[section]:
            found.extras.append(category)
            found.groups.append(category)
        for name, value in document[section].items():
            entry = value if isinstance(value, dict) else {"version": value}
            specifier = "" if entry.get("version", "*") == "*" else entry["version"]
            markers = [
                entry.get("markers"),
                *(f"{key} {entry[key]}" for key in keys if key in entry),
            ]
            place = file.place(f"{name} =", f'"{name}":', name)
            named.add(entry.get("index"))
            if "index" in entry and (not sources or entry["index"] != sources[0].get("name")):
                found.bind(place, with_marker(name, *markers), urls.get(entry["index"], "none"))
            if is_wanted:
                lines.append((place, with_marker(table_line(name, entry, specifier), *markers)))
    # Before 2022 all sources were searched, so one that no package names is meant that way.
    searches_all = document.get("pipenv", {}).get("install_search_all_sources")
    for source in sources:
        if source is sources[0]:
            found.add_index(file, source["url"], "default")
        elif searches_all or source.get("name") not in named:
            found.add_index(file, source["url"])
    needs = head.get("requires", {})
    release = needs.get("python_full_version") or needs.get("python_version")
    if release:
        line = f"python =={'.'.join(str(release).split('.')[:2])}.*"
        found.requirements.append((file.place("python_version", "python_full_version"), line))
    return lines


def read_pipfile(pipfile: File | None, lock: File | None, found: Findings) -> None:
    if pipfile:
        lines = read_pipenv(pipfile, pipfile.toml, found)
        found.requirements += lines
    if not lock:
        return
    try:
        document = json.loads(lock.text)
    except RecursionError:
        raise Unreadable(f"{lock.label} is nested too deeply; run 'pipenv lock'") from None
    except json.JSONDecodeError as error:
        raise Unreadable(
            f"{lock.label}:{error.lineno}:{error.colno}: {error.msg}; run 'pipenv lock'"
        ) from None
    found.pin(read_pipenv(lock, document, found), not pipfile)


def read_pylock(file: File, found: Findings) -> None:
    found.require_python(file, file.toml.get("requires-python"))
    found.groups += map(normal, file.toml.get("dependency-groups", []))
    found.extras += [*map(normal, file.toml.get("extras", [])), *found.groups]
    wanted = [
        *found.wanted_extras,
        *found.wanted_groups,
        *map(normal, file.toml.get("default-groups", [])),
    ]
    for package in file.toml.get("packages", []):
        name, vcs = package["name"], package.get("vcs")
        own = package.get("directory") or package.get("archive")
        place, marker = (
            file.place(f'name = "{name}"'),
            without_extras(package.get("marker"), wanted),
        )
        if vcs:
            line = git_line(
                name, vcs.get("url") or vcs["path"], vcs["commit-id"], vcs.get("subdirectory")
            )
        elif own:
            line = f"{name} @ {own.get('url') or own['path']}"
        else:
            line = f"{name}=={package['version']}"
            if "index" in package:
                found.bind(place, name, package["index"], marker)
        found.requirements.append((place, with_marker(line, marker)))
