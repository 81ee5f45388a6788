"""Reads [tool.poetry] and poetry.lock."""

import re
from collections import Counter

from project_files import (
    File,
    Findings,
    Table,
    git_line,
    normal,
    project_of,
    table_line,
    with_marker,
    without_extras,
)


def specifier_of(text: str) -> str:
    """Turns Poetry's ^1.2, ~1.2, 1.2 and * into pip's syntax, which has no "or"."""
    choices = re.split(r"\s*\|\|?\s*", text.strip())
    clauses = []
    for sign, version in re.findall(r"([<>=!~^]*)\s*([\w.*+!]+)", choices[-1]):
        numbers = [int(part) for part in re.findall(r"\d+", re.split(r"[^\d.]", version)[0])]
        if sign in ("^", "~") and numbers:
            first = next((i for i, number in enumerate(numbers) if number), len(numbers) - 1)
            last = first if sign == "^" else min(1, len(numbers) - 1)
            clauses += [
                f">={version}",
                "<" + ".".join(map(str, [*numbers[:last], numbers[last] + 1])),
            ]
        elif version != "*":
            clauses.append(("==" if sign in ("", "=") else sign) + version)
    return ",".join(clauses)


def python_marker(text: str | None) -> str | None:
    choices = [
        " and ".join(
            f"python_{'full_' * (version.count('.') > 1)}version {sign} '{version}'"
            for sign, version in re.findall(r"([<>=!~]+)([^,]+)", specifier_of(choice))
        )
        for choice in re.split(r"\|\|?", text or "")
    ]
    return " or ".join(choices) if all(choices) else None


def read_sources(file: File, sources: list[Table], found: Findings) -> dict[str, str]:
    """Primary sources are searched together, and replace PyPI unless it is among them. Supplemental
    ones are searched where those have no match. Returns each source's URL by its name."""
    urls = {"pypi": "pypi"} | {one["name"].lower(): one.get("url", "pypi") for one in sources}
    by_priority: dict[str, list[str]] = {"primary": [], "secondary": [], "supplemental": []}
    for source in sources:
        priority = source.get("priority", "secondary" if source.get("secondary") else "primary")
        by_priority.get(priority.replace("default", "primary"), []).append(
            source.get("url", "pypi")
        )
    primary, secondary, supplemental = by_priority.values()
    if supplemental and len(primary + secondary) < 2:
        found.index_strategy = "unsafe-first-match"
    searched = (primary or ["pypi"]) + secondary + supplemental
    for url in searched if searched != ["pypi"] else ():
        found.add_index(file, url, "extra" if "pypi" in searched else "default")
    return urls


def read_poetry(file: File, poetry: Table, is_addition: bool, found: Findings) -> None:
    """With `is_addition`, [project] names the requirements, and Poetry's table adds to them."""
    urls = read_sources(file, poetry.get("source", []), found)
    extras = {normal(name): names for name, names in poetry.get("extras", {}).items()}
    found.extras += extras
    chosen = {project_of(name) for extra in found.wanted_extras for name in extras.get(extra, ())}
    tables = [("main", poetry.get("dependencies", {})), ("dev", poetry.get("dev-dependencies", {}))]
    for name, group in poetry.get("group", {}).items():
        tables.append((normal(name), group.get("dependencies", {})))
    found.groups += [group for group, table in tables[1:] if table]
    for group, name, value in ((group, *item) for group, table in tables for item in table.items()):
        for entry in value if isinstance(value, list) else [value]:
            entry = entry if isinstance(entry, dict) else {"version": str(entry)}
            specifier = specifier_of(entry.get("version", "*"))
            if name == "python" and re.fullmatch(r"==\d+\.\d+", specifier):
                specifier += ".*"
            platform = entry.get("platform") and f"sys_platform == '{entry['platform']}'"
            markers = python_marker(entry.get("python")), entry.get("markers"), platform
            marker = without_extras(with_marker("", *markers).lstrip(" ;"), found.wanted_extras)
            place, line = file.place(f"{name} =", name), table_line(name, entry, specifier)
            is_wanted = group in ("main", *found.wanted_groups) and (
                not entry.get("optional") or normal(name) in chosen
            )
            if "source" in entry:
                found.bind(place, name, urls.get(entry["source"].lower(), "none"), marker)
            if is_wanted and (group != "main" or not is_addition or name == "python"):
                found.requirements.append((place, with_marker(line, marker)))
            elif " @ " in line:
                found.redirect(place, line, marker)
            elif is_wanted and specifier:
                found.constraints.append((place, with_marker(name + specifier, marker)))


def read_poetry_lock(file: File, found: Findings, is_alone: bool) -> None:
    packages = file.toml.get("package", [])
    needed = found.reach([(one["name"], one.get("dependencies", {})) for one in packages])
    counts = Counter(package["name"] for package in packages)
    pins = []
    for package in packages:
        name, source, marker = package["name"], package.get("source", {}), package.get("markers")
        groups = package.get("groups", [package.get("category", "main")])
        groups = [group for group in groups if normal(group) in ("main", *found.wanted_groups)]
        if not (groups and not package.get("optional") if is_alone else normal(name) in needed):
            continue
        if isinstance(marker, dict):
            markers = [marker.get(group, "") for group in groups]
            marker = " or ".join(markers) if all(markers) else None
        if not marker and counts[name] > 1:
            marker = python_marker(package.get("python-versions"))
        marker = without_extras(marker, found.wanted_extras)
        place, line = file.place(f'name = "{name}"'), f"{name}=={package['version']}"
        if source.get("type") == "git":
            line = git_line(
                name, source["url"], source.get("resolved_reference"), source.get("subdirectory")
            )
        elif source.get("type") == "legacy":
            if [source["url"].rstrip("/")] != found.searched()[:1]:
                found.bind(place, name, source["url"], marker)
        elif source:
            line = f"{name} @ {source['url']}"
        pins.append((place, with_marker(line, marker)))
    found.pin(pins, is_alone)
