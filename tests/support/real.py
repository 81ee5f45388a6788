"""Real packages and real bundles, each made once for the whole run."""

import atexit
import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from support import stand_ins
from support.case import ROOT, TFBUNDLE, peak_mib, run, write_locked
from support.server import Server

DOWNLOADS = ROOT / os.environ.get("TFBUNDLE_DOWNLOADS", "build/downloads")
PARTS = ROOT / "tests/parts"
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}


@functools.cache
def scratch():
    folder = Path(tempfile.mkdtemp(prefix="tfbundle-real-")).resolve()
    folder.chmod(0o755)
    atexit.register(remove, folder)
    return folder


def remove(folder):
    run("chmod", "-R", "u+w", folder)
    shutil.rmtree(folder)


@functools.cache
def server():
    DOWNLOADS.mkdir(parents=True, exist_ok=True)
    return Server(DOWNLOADS)


@functools.cache
def download(recipe):
    command = [sys.executable, ROOT / "tools/downloads.py", TFBUNDLE, recipe, DOWNLOADS]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def shown(recipe):
    return json.loads(run(TFBUNDLE, "show", recipe, "--json").stdout)


@functools.cache
def part(name):
    """Unpacks the conda packages that tests/parts/NAME.json locks, untouched by tfbundle."""
    recipe, folder = PARTS / f"{name}.json", scratch() / name
    download(recipe)
    for file in shown(recipe)["files"]:
        path = DOWNLOADS / file["file"]
        if file["kind"] == "wheel":
            shutil.unpack_archive(path, folder, "zip")
        else:
            command = ["micromamba", "package", "extract", path, scratch() / "extracting"]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            run("cp", "-alf", f"{scratch()}/extracting/.", folder)
            shutil.rmtree(scratch() / "extracting")
    return folder


def with_stand_ins(folder, form, without=()):
    """tf-1.12-cuda9 with nothing changed but the addresses and hashes of NVIDIA's two files."""
    original = shown("tf-1.12-cuda9")
    folder.mkdir(exist_ok=True)
    made = stand_ins.make(part("cuda-9.2"), folder / "ran", form, without)
    for entry in original["recipe"]["files"] + original["files"]:
        package = made.get(entry["name"])
        if package:
            (folder / package.file).write_bytes(package.data)
            entry.update(
                url=(folder / package.file).as_uri(), sha256=package.sha256, size=len(package.data)
            )
    return write_locked(folder / "tf-1.12-cuda9.json", original["recipe"], original["files"])


def environment(store):
    return {"HOME": scratch() / "home", "TFBUNDLE_CACHE": store, **server().variables()}


@dataclass
class Built:
    recipe: object
    path: Path
    built_at: Path
    peak_mib: float


def build(name):
    """Builds through the loopback server, deletes the store and moves the bundle twice."""
    download(name)
    recipe = (
        with_stand_ins(scratch() / "stand-ins", "head-literal") if name == "tf-1.12-cuda9" else name
    )
    store, built_at = scratch() / "store", scratch() / "where-it-was-built" / name
    peak = peak_mib([TFBUNDLE, "build", recipe, "-o", built_at], environment(store))
    shutil.rmtree(store)
    first = built_at.rename(scratch() / "first stop")
    far = scratch() / ("a long way " * 14).strip() / ("further" * 20)
    far.mkdir(parents=True, exist_ok=True)
    return Built(recipe, first.rename(far / name), built_at, peak)
