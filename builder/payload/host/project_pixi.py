"""Reads pixi's default environment, from pixi.toml or [tool.pixi], and the versions in its lock."""

import re

from project_files import File, Findings, Table, normal, table_line


def list_features(manifest: Table, found: Findings) -> list[Table]:
    """--extra and --group select a feature, or all those of an environment."""
    features = {normal(name): table for name, table in manifest.get("feature", {}).items()}
    environments = {
        normal(name): value if isinstance(value, dict) else {"features": value}
        for name, value in manifest.get("environments", {}).items()
    }
    offered = [name for name in features | environments if name != "default"]
    found.extras += offered
    found.groups += offered
    names = ["default", *found.wanted_extras, *found.wanted_groups]
    for name in list(names):
        names += map(normal, environments.get(name, {}).get("features", []))
    tables = [features[name] for name in dict.fromkeys(names) if name in features]
    if not environments.get("default", {}).get("no-default-feature"):
        tables.insert(0, manifest)
    return tables + [
        table.get("target", {}).get(platform, {})
        for table in tables
        for platform in ("unix", "linux", found.subdir)
    ]


def read_locked_versions(lock: File | None, subdir: str) -> dict[str, str]:
    """The lock lists each platform's files by URL, and a file's name holds its version."""
    block = re.search(
        rf"(?ms)^  default:$.*?^      {subdir}:$(.*?)^ {{0,6}}\w", lock.text if lock else ""
    )
    versions = {}
    for kind, file in re.findall(r"- (conda|pypi): \S*/([^/\s]+)", block[1] if block else ""):
        pattern = (
            r"(.+)-([^-]+)-[^-]+$" if kind == "conda" else r"(.+?)-(\d[^-]*?)(?:-|\.tar|\.zip)"
        )
        if parts := re.match(pattern, file):
            versions[normal(parts[1])] = parts[2].partition("%")[0]
    return versions


def read_pixi(file: File, manifest: Table, found: Findings) -> None:
    if not manifest or not found.is_main:
        return
    lock = file.beside("pixi.lock")
    locked = read_locked_versions(lock, found.subdir)
    head = manifest.get("workspace") or manifest.get("project", {})
    for table in list_features(manifest, found):
        for name, value in table.get("dependencies", {}).items():
            entry = value if isinstance(value, dict) else {"version": value}
            version = locked.get(normal(name))
            limit = f"=={version}" if version else entry.get("version", "*")
            channel = f"{entry['channel']}::" if "channel" in entry else ""
            found.conda.append((file.place(f"{name} =", name), f"{channel}{name} {limit}"))
        for name, value in table.get("pypi-dependencies", {}).items():
            entry = value if isinstance(value, dict) else {"version": value}
            place, specifier = file.place(f"{name} =", name), entry.get("version", "*")
            if "index" in entry:
                found.bind(place, name, entry["index"])
            if entry.get("path", "").rstrip("/") != ".":
                line = table_line(name, entry, "" if specifier == "*" else specifier)
                found.requirements.append((place, line))
            if lock and normal(name) in locked and not {"git", "path", "url"} & set(entry):
                found.constraints.append((f"{lock.label}:1", f"{name}=={locked[normal(name)]}"))
        options = table.get("pypi-options", {})
        for url in options.get("extra-index-urls", []):
            found.add_index(file, url)
            found.index_strategy = options.get("index-strategy", "first-index")
        if "index-url" in options:
            found.add_index(file, options["index-url"], "default")
        for links in options.get("find-links", []):
            found.add_index(file, links.get("url") or links["path"], "links")
        for name, value in table.get("activation", {}).get("env", {}).items():
            if "$" not in value:
                found.variables.append((file.place(f"{name} ="), name, value))
    if others := [str(one) for one in head.get("channels", []) if "conda-forge" not in str(one)]:
        note = f"only conda-forge and PyPI are used, and not {', '.join(others)}"
        found.warnings.append((file.place("channels"), note))
