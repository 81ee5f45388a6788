"""Fills a flat directory with a recipe's locked files, by calling pip and micromamba.

Usage: downloads.py TFBUNDLE RECIPE FOLDER [--platform PROCESSOR]

This is for machines that reach the registries through those tools alone. Files that are already
there are kept. A recipe's own "files" are not downloaded, only listed.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

LockFile = dict[str, Any]

KEEP_ARCHIVE = Path(__file__).resolve().parents[1] / "builder/payload/host/keep_archive.py"
SUBDIRS = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}
RUN_PIP = "import runpy; runpy.run_module('pip', run_name='__main__')"


def sha256_of(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            digest.update(chunk)
    return digest.hexdigest()


def download_conda(files: list[LockFile], shown: dict[str, Any], scratch: Path) -> None:
    specs = []
    for file in files:
        build = re.sub(r"\.(conda|tar\.bz2)$", "", file["file"]).rsplit("-", 1)[1]
        specs.append(f"{file['name']}=={file['version']}={build}")
    environment = dict(
        os.environ,
        CONDA_PKGS_DIRS=str(scratch / "packages"),
        CONDA_OVERRIDE_GLIBC=shown["recipe"]["glibc"],
        CONDA_OVERRIDE_CUDA=shown.get("cuda", ""),
    )
    command = ["micromamba", "create", "--yes", "--quiet", "--download-only", "--no-deps"]
    command += [
        "--platform",
        SUBDIRS[shown["platform"]],
        "--override-channels",
        "--channel",
        "conda-forge",
    ]
    command += ["--root-prefix", str(scratch / "root"), "--prefix", str(scratch / "unused")]
    subprocess.run(command + specs, env=environment, check=True)


def download_pypi(files: list[LockFile], python: str, scratch: Path) -> None:
    environment = dict(os.environ, TMPDIR=str(scratch))
    environment.pop("PIP_FIND_LINKS", None)

    def run(start: list[str], wanted: list[LockFile], options: set[str]) -> None:
        # The hash makes pip choose the locked file among those that fit the tags.
        lines = ["{name}=={version} --hash=sha256:{sha256}\n".format(**file) for file in wanted]
        requirements = scratch / "requirements.txt"
        requirements.write_text("".join(lines))
        command = [sys.executable, *start, "download", "--quiet", "--no-deps", "--no-cache-dir"]
        command += ["--dest", str(scratch / "pypi"), "--python-version", python, *sorted(options)]
        # uv ignores a package's upper limit on Python, so a lock may hold a file that pip refuses.
        command.append("--ignore-requires-python")
        subprocess.run([*command, "-r", requirements], env=environment, check=True)

    wheels, tags = [file for file in files if file["kind"] != "sdist"], set()
    for file in wheels:
        abis, platforms = file["file"].removesuffix(".whl").split("-")[-2:]
        tags |= {f"--abi={abi}" for abi in abis.split(".")}
        tags |= {f"--platform={platform}" for platform in platforms.split(".")}
    if wheels:
        run(["-m", "pip"], wheels, tags)
    for file in files:
        if file["kind"] == "sdist":
            environment["TFBUNDLE_KEEP"] = str(scratch / file["file"])
            run(["-c", KEEP_ARCHIVE.read_text() + RUN_PIP], [file], {f"--no-binary={file['name']}"})


def collect(files: list[LockFile], scratch: Path, folder: Path) -> None:
    found = {path.name: path for path in scratch.rglob("*") if path.is_file()}
    for file in files:
        path = found.get(file["file"])
        if path is None:
            sys.exit(f"downloads: the package manager did not deliver {file['file']}")
        actual = sha256_of(path)
        if actual != file["sha256"]:
            sys.exit(f"downloads: {file['file']} has sha256 {actual}, not {file['sha256']}")
        path.replace(folder / file["file"])


def groups_of(files: list[LockFile]) -> list[list[LockFile]]:
    """A package manager takes one version of a package at a time, and a lock's tools may differ."""
    groups: list[dict[str, LockFile]] = []
    for file in files:
        if all(file["name"] in group for group in groups):
            groups.append({})
        next(group for group in groups if file["name"] not in group)[file["name"]] = file
    return [list(group.values()) for group in groups]


def main(tfbundle: str, recipe: str, folder: Path, *options: str) -> None:
    shown = json.loads(subprocess.check_output([tfbundle, "show", recipe, "--json", *options]))
    if not shown["files"]:
        sys.exit(f"downloads: {shown['lock_problem']}")
    folder.mkdir(parents=True, exist_ok=True)
    missing, files = [], [file for file in shown["files"] + shown["tools"] if "sha256" in file]
    for file in files:
        path = folder / file["file"]
        if not path.exists():
            missing.append(file)
        elif sha256_of(path) != file["sha256"]:
            sys.exit(f"downloads: {path} does not have the locked hash; remove it and try again")
    conda = [file for file in missing if file["kind"] == "conda"]
    pypi = [file for file in missing if file["kind"] in ("wheel", "sdist")]
    engines = [file for file in missing if file["kind"] == "engine"]
    if conda and not shutil.which("micromamba"):
        sys.exit("downloads: micromamba is not on PATH; 'tfbundle fetch' works without it")
    print(f"{len(files) - len(missing)} files are in {folder}; ", end="")
    print(f"getting {len(conda)} with micromamba and {len(pypi + engines)} with pip", flush=True)

    with tempfile.TemporaryDirectory(prefix=".scratch-", dir=folder) as name:
        scratch = Path(name).resolve()
        for group in groups_of(conda):
            download_conda(group, shown, scratch)
            collect(group, scratch, folder)
        for group in groups_of(pypi):
            python = next(file["version"] for file in files if file["name"] == "python")
            download_pypi(group, python, scratch)
            collect(group, scratch, folder)
        for file in engines:
            minor = file["file"].split("-")[2].removeprefix("cp3")
            download_pypi([file], f"3.{minor}", scratch)
            collect([file], scratch, folder)
    for file in missing:
        if file["kind"] == "url":
            print(f"Not in a registry, so left to you or to tfbundle: {file['url']}")


if __name__ == "__main__":
    try:
        main(sys.argv[1], sys.argv[2], Path(sys.argv[3]), *sys.argv[4:])
    except subprocess.CalledProcessError as error:
        sys.exit(f"downloads: {error.cmd[0]} failed; see its message above")
