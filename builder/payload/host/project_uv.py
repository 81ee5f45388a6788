"""Reads what uv adds to a pyproject.toml, and has uv say what its lock installs."""

import os
import subprocess
from collections import Counter, defaultdict
from glob import iglob
from urllib.parse import parse_qsl

from project_files import (
    File,
    Findings,
    Table,
    git_line,
    normal,
    project_of,
    split_marker,
    table_line,
    with_marker,
)


def settings_of(file: File) -> Table:
    own = file.beside("uv.toml")
    settings: Table = file.toml.get("tool", {}).get("uv", {})
    return settings | (own.toml if own else {})


def default_groups(settings: Table, offered: list[str], found: Findings) -> list[str]:
    """A default group gives way to a selected one that it is declared to conflict with."""
    names = settings.get("default-groups", [])
    rivals = [
        {normal(item.get("group", "")) for item in items} for items in settings.get("conflicts", [])
    ]
    beaten = {name for names in rivals if names & set(found.wanted_groups) for name in names}
    return [name for name in (offered if names == "all" else names) if normal(name) not in beaten]


def list_members(root: File) -> dict[str, str]:
    """Returns each member's directory, relative to the root."""
    workspace, top = settings_of(root).get("workspace"), root.path.parent
    if workspace is None:
        return {}
    included, excluded = (
        {
            (top / path).resolve()
            for glob in workspace.get(key, [])
            for path in iglob(glob, root_dir=top)
        }
        for key in ("members", "exclude")
    )
    members = {}
    for directory in sorted(included - excluded | {top.resolve()}):
        relative = os.path.relpath(directory, top.resolve())
        file = root.beside(f"{relative}/pyproject.toml")
        if file and "project" in file.toml:
            members[normal(file.toml["project"]["name"])] = relative
    return members


def find_root(file: File) -> File:
    """Returns the pyproject.toml of the workspace that a project belongs to, or else its own."""
    directory = file.path.parent.resolve()
    for depth in range(len(directory.parents) + 1):
        root = file.beside("../" * depth + "pyproject.toml")
        if root and (depth or "workspace" in settings_of(root)):
            relative = os.path.relpath(directory, root.path.parent.resolve())
            return root if not depth or relative in list_members(root).values() else file
    return file


def seen_from(file: File, owner: File, location: str) -> str:
    """A relative path starts from the file that holds it."""
    if "://" in location or os.path.isabs(location):
        return location
    return "./" + os.path.relpath(
        owner.path.parent.resolve() / location, file.path.parent.resolve()
    )


def read_indexes(file: File, owner: File, found: Findings) -> None:
    settings = settings_of(owner)
    extra, default = list(settings.get("extra-index-url", [])), settings.get("index-url")
    links = list(settings.get("find-links", []))
    for index in reversed(settings.get("index", [])):
        if index.get("format") == "flat":
            links.insert(0, index["url"])
        elif index.get("default") and not index.get("explicit"):
            default = index["url"]
        elif not index.get("explicit"):
            extra.insert(0, index["url"])
    for role, urls in (("links", links), ("extra", extra), ("default", filter(None, [default]))):
        for url in urls:
            found.add_index(owner, seen_from(file, owner, url), role)
    if extra or default:
        found.index_strategy = settings.get("index-strategy", "first-index")


def read_source(
    file: File, owner: File, name: str, entry: Table, root: File, found: Findings
) -> None:
    place, marker = owner.place(f"{name} =", name), entry.get("marker")
    if "index" in entry:
        for holder in (owner, root):
            for index in settings_of(holder).get("index", []):
                if index.get("name") == entry["index"]:
                    return found.bind(place, name, seen_from(file, holder, index["url"]), marker)
        # The user's own uv.toml may have that index, and a recipe cannot.
        found.bind(place, name, "none", marker)
    elif "workspace" in entry:
        found.bind(place, name, "none", marker)
    else:
        path = entry.get("path") and seen_from(file, owner, entry["path"])
        found.redirect(place, table_line(name, entry | {"path": path}), marker)


def list_declared(file: File, found: Findings) -> set[str]:
    """uv heeds a source only for a package that the project names, in whatever part."""
    extras = file.toml.get("project", {}).get("optional-dependencies", {})
    parts = [*extras.values(), *file.toml.get("dependency-groups", {}).values()]
    parts.append([line for _, line in found.requirements + found.overrides])
    return {project_of(line) for part in parts for line in part if isinstance(line, str)}


def read_uv(file: File, found: Findings) -> None:
    root = find_root(file)
    settings, members = settings_of(root), list_members(root)
    if found.is_main:
        found.constraints += root.locate(settings.get("constraint-dependencies", []))
        found.overrides += root.locate(settings.get("override-dependencies", []))
        found.omitted += root.locate(settings.get("exclude-dependencies", []))
    if "project" not in file.toml:
        found.requirements += [(file.place("members"), name) for name in members]
    sources = {
        normal(name): (owner, name, value if isinstance(value, list) else [value])
        for owner in (root, file)
        for name, value in settings_of(owner).get("sources", {}).items()
    }
    selected = {"extra": found.wanted_extras, "group": found.wanted_groups}
    declared = list_declared(file, found)
    for owner, name, entries in sources.values():
        for entry in entries if normal(name) in declared else ():
            if all(normal(entry[key]) in selected[key] for key in selected if key in entry):
                read_source(file, owner, name, entry, root, found)
    for name, directory in members.items():
        if name != normal(found.name or ""):
            found.redirect(root.place("members"), f"{name} @ {seen_from(file, root, directory)}")
    for owner in [root] if found.is_main or root is file else [file, root]:
        read_indexes(file, owner, found)


def export(uv: str, file: File, found: Findings) -> list[str] | None:
    """With --frozen, uv reads the lock and nothing else. It solves, builds and writes nothing."""
    command = [uv, "export", "--frozen", "--offline", "--no-config", "--no-cache", "--color=never"]
    command += ["--no-python-downloads", "--no-build", "--no-default-groups", "--no-emit-project"]
    command += ["--no-hashes", "--no-header", "--no-annotate"]
    command += [f"--extra={name}" for name in found.wanted_extras if name in found.extras]
    command += [f"--group={name}" for name in found.wanted_groups if name in found.groups]
    result = subprocess.run(
        command,
        cwd=file.path.parent,
        env={name: value for name, value in os.environ.items() if not name.startswith("UV_")},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if result.returncode == 0:
        return result.stdout.splitlines()
    cause = " ".join(result.stderr.removeprefix("error: ").split())
    found.warnings.append((file.label, f"uv cannot export its lock, so run 'uv lock': {cause}"))
    return None


def guess_export(lock: File, wants_all: bool, found: Findings) -> list[str]:
    """Without uv, the versions still date the project and choose its stack. A package that is
    locked once for each of several conflicting extras is left to the solver."""
    packages = [one for one in lock.toml.get("package", []) if not is_root(one)]
    counts = Counter(package["name"] for package in packages)
    needed = found.reach(
        (package["name"], (edge["name"] for edge in edges))
        for package in packages
        for edges in [
            package.get("dependencies", []),
            *package.get("optional-dependencies", {}).values(),
        ]
    )
    lines = []
    for package in packages:
        name, source = package["name"], package.get("source", {})
        if (name not in needed and not wants_all) or "virtual" in source:
            continue
        if counts[name] > 1 and "conflicts" in lock.toml:
            found.warnings.append((lock.label, f"{name} is not pinned: uv must choose its version"))
            continue
        url = next(
            (source[key] for key in ("url", "path", "directory", "editable") if key in source), None
        )
        line = f"{name} @ {url}" if url else f"{name}=={package.get('version')}"
        if "git" in source:
            url, _, commit = source["git"].partition("#")
            url, _, query = url.partition("?")
            line = git_line(name, url, commit, dict(parse_qsl(query)).get("subdirectory"))
        lines.append(with_marker(line, " or ".join(package.get("resolution-markers", []))))
    return lines


def is_root(package: Table) -> bool:
    return "." in package.get("source", {}).values()


def read_uv_lock(lock: File, file: File | None, uv: str | None, found: Findings) -> None:
    """`file` is the project's pyproject.toml."""
    packages, start = lock.toml.get("package", []), file or lock
    roots = list(filter(is_root, packages))
    if not file:
        found.require_python(lock, lock.toml.get("requires-python"))
        for edge in (edge for root in roots for edge in root.get("dependencies", [])):
            line = table_line(edge["name"], {"extras": edge.get("extra")})
            found.require(lock, [line], edge.get("marker"))
    lines = export(uv, file, found) if uv and file else None
    registries, local = defaultdict(set), {}
    for package in packages:
        for kind, location in package.get("source", {}).items():
            if kind == "registry":
                url = seen_from(start, lock, location).rstrip("/")
                registries[f"{package['name']}=={package['version']}"].add(url)
            else:
                local[os.path.normpath(location)] = package["name"]
    # The lock's author had a default index that the project need not name.
    named = {index["url"].rstrip("/") for index in found.indexes}
    unnamed = Counter(url for urls in registries.values() for url in sorted(urls - named))
    if unnamed and not any(index.get("role") == "default" for index in found.indexes):
        found.add_index(lock, unnamed.most_common(1)[0][0], "default")
    pins, searched = [], set(found.searched())
    for line in guess_export(lock, not file and not roots, found) if lines is None else lines:
        head, marker = split_marker(line.removeprefix("-e "))
        name, _, url = head.partition(" @ ")
        if os.path.normpath(head) in local:
            name, url = local[os.path.normpath(head)], head
        if url:
            head = f"{name} @ {seen_from(start, lock, url)}"
        place = lock.place(f'name = "{project_of(name)}"')
        pins.append((place, with_marker(head, marker)))
        if registries[head] and not registries[head] & searched:
            found.bind(place, project_of(name), min(registries[head]), marker)
    found.pin(pins, not file and not roots)
