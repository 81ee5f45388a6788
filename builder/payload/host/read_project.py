"""Prints a project's requirements as JSON. builder/packaging/project_reader.c runs this.

The request comes as JSON on standard input: "path" and its "label", the "extras" and "groups",
"is_main", and the "uv" that may read a lock. For setup.py it has an "archive" of the directory, a
"subdirectory" and the "python" that may run it.
"""

import dataclasses
import json
import sys
import tarfile
import tempfile
from pathlib import Path

from project_files import File, Findings, Table, Unreadable
from project_locks import read_pipfile, read_pylock
from project_metadata import read_metadata
from project_pixi import read_pixi
from project_poetry import read_poetry_lock
from project_uv import find_root, read_uv_lock


def read_archive(request: Table, found: Findings) -> None:
    with tempfile.TemporaryDirectory() as copy, tarfile.open(request["archive"]) as archive:
        archive.extractall(copy)
        folder = next(Path(copy).iterdir(), Path(copy)) / request.get("subdirectory", "")
        if not folder.is_dir():
            raise Unreadable(f"{request['label']} has no directory '{request['subdirectory']}'")
        read_metadata(folder, request["label"], request.get("python"), found)


def read(path: Path, label: Path, uv: str | None, found: Findings) -> None:
    name = "" if path.is_dir() else path.name
    folder, label = (path.parent, label.parent) if name else (path, label)

    def find(name: str) -> File | None:
        return File(folder / name, str(label / name)) if (folder / name).exists() else None

    if name.startswith("Pipfile"):
        return read_pipfile(find("Pipfile"), find("Pipfile.lock"), found)
    if name.startswith("pixi"):
        manifest = find("pixi.toml")
        if manifest:
            return read_pixi(manifest, manifest.toml, found)
        return read(folder, label, uv, found)
    if name.startswith("pylock"):
        return read_pylock(File(path, str(label / name)), found)
    pyproject, lock = find("pyproject.toml"), find(name) if name.endswith(".lock") else None
    # The members of a workspace share the lock at its root.
    if pyproject and not name and found.is_main:
        lock = find_root(pyproject).beside("uv.lock")
    found.needs_uv = bool(lock and lock.path.name == "uv.lock" and uv is None)
    if found.needs_uv:
        return None
    read_metadata(folder, str(label), None, found)
    if lock and lock.path.name == "uv.lock":
        read_uv_lock(lock, pyproject, uv, found)
    elif lock:
        read_poetry_lock(lock, found, not pyproject)
    found.needs_setup &= not lock


def main() -> Table:
    request = json.load(sys.stdin)
    found = Findings(request["extras"], request["groups"], request["is_main"], request["subdir"])
    try:
        if "archive" in request:
            read_archive(request, found)
        else:
            read(Path(request["path"]), Path(request["label"]), request.get("uv"), found)
    except Unreadable as error:
        return {"error": str(error)}
    except OSError as error:
        return {"error": f"cannot read '{error.filename}': {error.strerror}"}
    except (AttributeError, KeyError, TypeError) as error:
        return {
            "error": f"{request['label']}: an entry lacks a key or has a value of the wrong kind "
            f"({error}); correct it, or write the file again with its own tool"
        }
    return {**dataclasses.asdict(found), "executable": sys.executable}


json.dump(main(), sys.stdout)
