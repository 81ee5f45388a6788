"""Times `tfbundle lock` beside micromamba and uv alone. Both sides ask this host's registries."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from support.case import TFBUNDLE

from benchmark.timing import measure, medians, report

CONDA = ["pip", "libstdcxx", "tzdata"]
PIP = ["torch==2.5.1", "torchvision", "transformers", "datasets", "accelerate", "lightning"]
PIP += ["wandb", "jupyterlab", "pandas", "matplotlib", "scikit-learn", "hydra-core"]


def compare(folder, release, whose):
    specs = [f"python={release}", *CONDA]
    recipe = {"format": 1, "cuda": "12.4", "glibc": "2.28", "conda": specs, "pip": PIP}
    (folder / "lab.json").write_text(json.dumps(recipe))
    (folder / "r.txt").write_text("\n".join(PIP))
    prefix = folder / "caches/python"
    conda = ["micromamba", "create", "--json", "-y", "--no-pyc", "-r", folder / "caches/m"]
    conda += ["-p", prefix, "--override-channels", "-c", "conda-forge", *specs]
    uv = ["uv", "pip", "compile", folder / "r.txt", "--cache-dir", folder / "caches/uv"]
    uv += ["--python-version", release, "--python-platform", "x86_64-manylinux_2_28", "--python"]
    ours = [TFBUNDLE, "lock", folder / "lab.json", "--cache", folder / "store"]

    def side(commands, caches, is_cold):
        def timed():
            (folder / "lab.lock.json").unlink(missing_ok=True)
            if is_cold:
                shutil.rmtree(folder / caches, ignore_errors=True)
            packages = {} if caches == "store" else {"CONDA_PKGS_DIRS": folder / "caches/p"}
            env = {**os.environ, **packages, "MAMBA_REGISTER_ENVS": "false"}
            return measure(*commands, env=env)

        return timed

    alone = [[*conda, "--dry-run"], [*uv, sys.executable]]
    rows = [("empty caches", True, "micromamba + uv", alone)]
    rows += [("again", False, "micromamba + uv", alone)]
    # Only this peer does the same work: it reads the source archive with the target's Python.
    if whose == "another":
        installing = [conda, [*uv, prefix / "bin/python"]]
        rows += [("empty caches", True, "the same, installing that Python", installing)]
    for state, is_cold, peer, commands in rows:
        theirs, own = medians(side(commands, "caches", is_cold), side([ours], "store", is_cold))
        count = len(json.loads((folder / "lab.lock.json").read_text())["files"])
        work = f"`lock` for {whose} Python, {state}"
        report(work, own, peer, theirs, 1.5, note=f"{count} packages, Python {release}")


def locking():
    hosts = "{}.{}".format(*sys.version_info)
    print("\n| Work | tfbundle | Peer | Ratio | Goal | Floor | Notes |\n" + "| --- " * 7 + "|")
    for release, whose in (
        (hosts, "the host's"),
        ("3.11" if hosts == "3.10" else "3.10", "another"),
    ):
        with tempfile.TemporaryDirectory() as name:
            compare(Path(name), release, whose)
