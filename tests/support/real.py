"""Real packages and real bundles, each made once for the whole run."""

import atexit
import functools
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

from support import stand_ins
from support.case import ROOT, TFBUNDLE, peak_mib, run, write_locked
from support.machine import IS_ARM, MACHINE
from support.server import Server

DOWNLOADS = ROOT / os.environ.get("TFBUNDLE_DOWNLOADS", "build/downloads")
# conda's packages for two processors can have one file name.
DOWNLOADS /= MACHINE if IS_ARM else ""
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
def download(recipe, folder=DOWNLOADS):
    command = [sys.executable, ROOT / "tools/downloads.py", TFBUNDLE, recipe, folder]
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


@functools.cache
def cuda_9_0():
    """NVIDIA's own libraries for CUDA 9.0, by name. The cuDNNs are 7.0.4 and 7.4.2."""
    recipe, folder, found = PARTS / "cuda-9.0.json", scratch() / "cuda-9.0", {}
    download(recipe)
    cntk, cupy = (file["file"] for file in shown(recipe)["files"] if file["kind"] == "wheel")
    members = {
        name: (cntk, f"cntk/libs/lib{name}.so.9.0")
        for name in ("cudart", "cublas", "curand", "cusparse")
    }
    members["cudnn-7.0"] = (cntk, "cntk/libs/libcudnn.so.7")
    members["cudnn-7.4"] = (cupy, "cupy/_lib/libcudnn.so.7")
    members["nccl"] = (cupy, "cupy/_lib/libnccl.so.2")
    for name, (wheel, member) in members.items():
        with zipfile.ZipFile(DOWNLOADS / wheel) as archive:
            found[name] = Path(archive.extract(member, folder))
    return found


def stand_in_for(entry, folder, form, without, with_real):
    name, version = entry["name"], entry["version"]
    parts = cuda_9_0() if with_real and "9.0" in entry["url"].rsplit("/", 1)[1] else {}
    if name == "cuda":
        return stand_ins.cuda(part("cuda-9.2"), version, folder / "ran", form, without, parts)
    if name == "cudnn":
        library = parts.get("cudnn-7.0" if version.startswith("7.0.") else "cudnn-7.4")
        return stand_ins.cudnn(part("cuda-9.2"), version, without, library)
    if name == "swift-tensorflow":
        return stand_ins.swift(opener().read_bytes())
    download("tf-0.12-cuda8")
    return stand_ins.tensorflow_0_11(next(DOWNLOADS.glob("tensorflow_gpu-0.12.1-cp35*")))


@functools.cache
def opener():
    """A C program that opens libraries by name, and prints where each came from."""
    run("cc", "-o", scratch() / "opener", ROOT / "tests/real/opener.c", "-D_GNU_SOURCE", "-ldl")
    return scratch() / "opener"


def with_stand_ins(recipe, folder, form="head-literal", without=(), with_real=True):
    """The recipe with nothing changed but the URLs and hashes of its own files.

    With `with_real`, the stand-ins for CUDA 9.0 hold those of NVIDIA's libraries that PyPI has.
    A file that is shipped unpinned is pinned by `tfbundle lock`, as a user's would be.
    """
    original = shown(recipe)
    folder.mkdir(parents=True, exist_ok=True)
    for entry in original["recipe"]["files"]:
        path = folder / entry["url"].rsplit("/", 1)[1]
        size = path.write_bytes(stand_in_for(entry, folder, form, without, with_real))
        pin = {"sha256": hashlib.sha256(path.read_bytes()).hexdigest(), "size": size}
        for copy in [entry, *original["files"]]:
            if copy["name"] == entry["name"]:
                copy.update(url=path.as_uri(), **(pin if "sha256" in copy else {}))
    keys = {**original["recipe"], "headers": original["headers"]}
    path = write_locked(folder / f"{original['name']}.json", keys, original["files"])
    if not original["locked"]:
        assert "Pinned " in lock(path).stderr
    return path


def lock(recipe, *arguments, **options):
    """Lets the solvers reach the registries. tfbundle itself has nothing to download here."""
    assert shutil.which("uv") and shutil.which("micromamba"), "uv and micromamba are needed"
    env = {**os.environ, "TFBUNDLE_CACHE": scratch() / "lock-store"}
    return run(TFBUNDLE, "lock", recipe, *arguments, env=env, **options)


def environment(store):
    return {"HOME": scratch() / "home", "TFBUNDLE_CACHE": store, **server().variables()}


@dataclass
class Built:
    recipe: object
    path: Path
    built_at: Path
    peak_mib: float
    summary: dict


def build(name, *arguments):
    """Builds through the loopback server, deletes the store and moves the bundle twice."""
    download(name)
    has_own_files = "files" in shown(name)["recipe"]
    recipe = with_stand_ins(name, scratch() / "stand-ins") if has_own_files else name
    store, built_at = scratch() / "store", scratch() / "where-it-was-built" / name
    command = [TFBUNDLE, "build", recipe, "-o", built_at, "--json", *arguments]
    with tempfile.TemporaryFile("w+") as output:
        peak = peak_mib(command, environment(store), stdout=output)
        output.seek(0)
        summary = json.load(output)
    shutil.rmtree(store)
    first = built_at.rename(scratch() / "first stop")
    far = scratch() / ("a long way " * 14).strip() / ("further" * 20)
    far.mkdir(parents=True, exist_ok=True)
    return Built(recipe, first.rename(far / name), built_at, peak, summary)


@functools.cache
def with_engine(release):
    """Builds TensorFlow 1 with an engine for the CPU, moves it, and returns its Python."""
    recipe, built = PARTS / f"engine-{release}.json", scratch() / f"engine-{release}"
    download(recipe)
    env = environment(scratch() / "engine-store")
    run(TFBUNDLE, "build", recipe, "-o", built, "--from", DOWNLOADS, "--no-bytecode", env=env)
    return built.rename(built.with_name(f"moved {release}")) / "bin/python"
