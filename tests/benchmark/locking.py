"""Times `tfbundle lock` beside micromamba and uv alone. Both sides ask this host's registries."""

import json
import os
import shutil
import tempfile
from pathlib import Path

from support.case import TFBUNDLE

from benchmark.timing import measure, medians, report

CONDA = ["python=3.11", "pip", "libstdcxx", "tzdata"]
PIP = ["torch==2.5.1", "torchvision", "transformers", "datasets", "accelerate", "lightning"]
PIP += ["wandb", "jupyterlab", "pandas", "matplotlib", "scikit-learn", "hydra-core"]


def locking():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        recipe = {"format": 1, "cuda": "12.4", "glibc": "2.28", "conda": CONDA, "pip": PIP}
        (folder / "lab.json").write_text(json.dumps(recipe))
        (folder / "r.txt").write_text("\n".join(PIP))
        conda = ["micromamba", "create", "--dry-run", "--json", "-y", "-r", folder / "caches/m"]
        conda += ["-p", folder / "unused", "--override-channels", "-c", "conda-forge", *CONDA]
        uv = ["uv", "pip", "compile", folder / "r.txt", "--cache-dir", folder / "caches/uv"]
        uv += ["--python", "python3", "--python-version", "3.11"]
        uv += ["--python-platform", "x86_64-manylinux_2_28"]
        ours = [TFBUNDLE, "lock", folder / "lab.json", "--cache", folder / "store"]

        def side(commands, caches, is_cold):
            def timed():
                (folder / "lab.lock.json").unlink(missing_ok=True)
                if is_cold:
                    shutil.rmtree(folder / caches, ignore_errors=True)
                packages = {} if caches == "store" else {"CONDA_PKGS_DIRS": folder / "caches/p"}
                return measure(*commands, env={**os.environ, **packages})

            return timed

        print("\n| Work | tfbundle | Peer | Ratio | Goal | Floor | Notes |\n" + "| --- " * 7 + "|")
        for work, is_cold in (("`lock`, with empty caches", True), ("`lock` again", False)):
            theirs, own = medians(
                side([conda, uv], "caches", is_cold), side([ours], "store", is_cold)
            )
            count = len(json.loads((folder / "lab.lock.json").read_text())["files"])
            report(work, own, "micromamba + uv", theirs, 1.5, note=f"{count} packages")
