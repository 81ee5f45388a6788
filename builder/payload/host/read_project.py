"""Prints a project's requirements as JSON. builder/packaging/project_reader.c runs this.

The request comes as JSON on standard input: "path" and its "label", the "extras", and for setup.py
an "archive" of the directory, a "subdirectory" and the "python" that may run it.
"""

import dataclasses
import json
import sys
import tarfile
import tempfile
from pathlib import Path

import project_locks
from project_files import File, Findings, Table, Unreadable
from project_metadata import read_metadata

LOCKS = {"uv.lock": project_locks.read_uv_lock, "poetry.lock": project_locks.read_poetry_lock}


def read(request: Table, found: Findings) -> None:
    path, label = Path(request["path"]), request["label"]
    if "archive" in request:
        with tempfile.TemporaryDirectory() as copy, tarfile.open(request["archive"]) as archive:
            archive.extractall(copy)
            folder = next(Path(copy).iterdir(), Path(copy)) / request.get("subdirectory", "")
            if not folder.is_dir():
                raise Unreadable(f"{label} has no directory '{request['subdirectory']}'")
            read_metadata(folder, label, request.get("python"), found)
    elif path.is_dir():
        read_metadata(path, label, None, found)
    elif path.name.startswith("Pipfile"):
        pipfile, lock = (File(path, label).beside(name) for name in ("Pipfile", "Pipfile.lock"))
        if pipfile:
            project_locks.read_pipfile(pipfile, found)
        if lock:
            project_locks.read_pipfile_lock(lock, found, not pipfile)
    elif path.name in LOCKS:
        read_metadata(path.parent, str(Path(label).parent), None, found)
        found.needs_setup = False
        LOCKS[path.name](File(path, label), found, not (path.parent / "pyproject.toml").exists())
    else:
        project_locks.read_pylock(File(path, label), found)


def main() -> Table:
    request = json.load(sys.stdin)
    found = Findings(request["extras"])
    try:
        read(request, found)
    except Unreadable as error:
        return {"error": str(error)}
    except (AttributeError, KeyError, TypeError) as error:
        return {
            "error": f"{request['label']}: an entry lacks a key or has a value of the wrong kind "
            f"({error}); correct it, or write the file again with its own tool"
        }
    return {**dataclasses.asdict(found), "executable": sys.executable}


json.dump(main(), sys.stdout)
