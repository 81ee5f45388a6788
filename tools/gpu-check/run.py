"""Tries the probe on this machine's first GPU, which must be idle. It needs no network.

Run it from the directory that `make gpu-kit` fills. It needs Python 3.6 or later, and reads:
  CUDA_FROM  directories with cuBLAS and cuDNN, colon-separated (default: /usr/local/cuda, or else
             NVIDIA's wheels in VENV)
  VENV       an environment with TensorFlow, PyTorch or JAX (default: that of this Python)
  BUNDLE     a bundle to try as well
  REPORT     the file to write (default: gpu-check.txt)
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Dict, List, Optional

from report import Report

KIT = Path(__file__).resolve().parent
VENV = Path(os.environ.get("VENV") or sys.prefix)
FRAMEWORKS = {"tensorflow": "tensorflow", "torch": "torch", "jax": "jaxlib"}
Findings = Dict[str, Any]


def find_tfbundle(scratch: Path) -> Path:
    subprocess.run(["tar", "-xzf", str(KIT / "tfbundle.tar.gz"), "-C", str(scratch)], check=True)
    return next(scratch.glob("tfbundle-*/bin/tfbundle"))


def compare_with_smi(report: Report, gpu: Findings) -> None:
    query = "--query-gpu=uuid,pci.bus_id,memory.total"
    command = ["nvidia-smi", query, "--format=csv,noheader,nounits", "-i", gpu["bus_id"]]
    listed = report.step("nvidia-smi", [0], command)
    if listed is None:
        return
    uuid, bus, memory = (field.strip() for field in listed.split(","))
    # nvidia-smi pads the domain of the bus, and counts the memory that the driver reserves.
    report.require("the bus is nvidia-smi's", bus.lower().endswith(gpu["bus_id"].lower()), bus)
    if (gpu["uuid"] or "").startswith("MIG-"):
        report.skip("UUID and memory", "nvidia-smi describes the whole card of a MIG device")
        return
    report.require("the UUID is nvidia-smi's", uuid == gpu["uuid"], uuid)
    mib = gpu["memory"] >> 20
    holds = 0.85 * int(memory) <= mib <= int(memory)
    report.require("the memory is nvidia-smi's, less a reserve", holds, f"{mib} of {memory} MiB")


def try_releases(report: Report, tfbundle: Path, node: Findings) -> None:
    """What each CUDA release must give, by NVIDIA's rules and not by the probe's tables."""
    major, minor = (int(part) for part in node["driver"]["cuda"].split("."))
    capability = float(node["gpus"][0]["capability"])
    ranges = {
        "9.0": (3.0, 7.2),
        "11.8": (3.5, 99),
        "12.9": (5.0, 99),
        "13.0": (7.5, 99),
        "13.2": (7.5, 99),
    }
    for release, (oldest, newest) in ranges.items():
        # From CUDA 11, a driver of the same major version will do.
        too_old = int(release.split(".")[0]) > major
        status = 11 if too_old else 0 if oldest <= capability <= newest else 14
        title = f"CUDA {release} on a driver for {major}.{minor}"
        report.step(title, [status], [tfbundle, "check", "--cuda", release])


def find_libraries() -> List[Path]:
    named = os.environ.get("CUDA_FROM")
    if named:
        return [Path(folder) for folder in named.split(":")]
    toolkit = Path("/usr/local/cuda")
    if list(toolkit.glob("lib*/libcudnn.so.*")):
        return [toolkit]
    parts = ("cu1?", "cublas", "cuda_nvrtc", "cudnn")
    wheels = [path for part in parts for path in VENV.glob(f"lib/*/site-packages/nvidia/{part}")]
    return wheels or [toolkit]


def try_computing(report: Report, title: str, bundle: Path, env: Dict[str, str]) -> None:
    output = report.step(title, [0], [bundle / "bin/tfbundle-check", "--json"], env)
    if output:
        gpu = json.loads(output)["gpus"][0]
        done = {key: gpu[key] for key in ("sgemm", "convolution")}
        report.require("cuBLAS and cuDNN both computed", all(done.values()), done)


def make_decoys(bundle: Path, folder: Path) -> str:
    """A library path that offers the toolkit's stubs, and a wrong file for every GPU library."""
    folder.mkdir()
    for library in (bundle / "lib64").iterdir():
        (folder / library.name).symlink_to(bundle / "lib/libz.so.1")
    stubs = [str(path) for root in find_libraries() for path in root.glob("lib*/stubs")]
    return ":".join(filter(None, [str(folder), *stubs, os.environ.get("LD_LIBRARY_PATH")]))


def try_bundle(report: Report, tfbundle: Path, scratch: Path) -> Optional[Path]:
    built, moved = scratch / "built", scratch / "moved here"
    command: List[object] = [tfbundle, "build", KIT / "node.json", "-o", built, "--offline"]
    command += ["--from", KIT / "downloads", "--cache", scratch / "store"]
    for folder in find_libraries():
        command += ["--cuda-from", folder]
    if report.step("a bundle of this node's libraries (CUDA_FROM)", [0], command) is None:
        return None
    try_computing(report, "its probe", built, {})
    built.rename(moved)
    env = {"LD_LIBRARY_PATH": make_decoys(moved, scratch / "decoys")}
    try_computing(report, "its probe after a move, among decoys", moved, env)
    return moved


def try_variables(report: Report, bundle: Path, gpu: Findings) -> None:
    probe = bundle / "bin/tfbundle-check"
    for mask, status in (("", 12), ("-1", 12), ("77", 12), (gpu["uuid"] or gpu["select"], 0)):
        env = {"CUDA_VISIBLE_DEVICES": mask}
        report.step(f"CUDA_VISIBLE_DEVICES='{mask}'", [status], [probe], env)
    report.step("CUDA_DISABLE_PTX_JIT=1", [16], [probe], {"CUDA_DISABLE_PTX_JIT": "1"})


def try_busy(report: Report, bundle: Path, gpu: Findings) -> None:
    probe = bundle / "bin/tfbundle-check"
    report.step("--pick on the idle GPU", [0], [probe, "--pick"])
    command = [sys.executable, str(KIT / "hold.py")]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, encoding="utf-8") as holder:
        assert holder.stdin and holder.stdout
        free = holder.stdout.readline().strip()
        if not report.require("another process holds 1 GiB", bool(free), f"{free} MiB are free"):
            return
        is_shared = gpu["compute_mode"] == "default"
        output = report.step("the probe beside it", [0 if is_shared else 13], [probe, "--json"])
        holders = json.loads(output)["gpus"][0]["holders"] if output else None
        report.require("NVML names it", bool(holders), holders)
        report.step("--pick beside it", [13], [probe, "--pick"])
        # Where a GPU becomes too full depends on its libraries, but it is never called broken.
        for mib in (800, 600, 400, 200):
            print(mib, file=holder.stdin, flush=True)
            title = f"the probe with {holder.stdout.readline().strip()} MiB free"
            report.step(title, [0, 13] if mib > 200 else [13], [probe])


def try_frameworks(report: Report, tfbundle: Path, bundle: Optional[Path]) -> None:
    installed = [
        name for name, part in FRAMEWORKS.items() if list(VENV.glob(f"lib/*/site-packages/{part}"))
    ]
    if not installed:
        report.skip("frameworks", f"{VENV} has no TensorFlow, PyTorch or JAX; set VENV")
        return
    command: List[object] = [tfbundle, "check", VENV, "--framework", "--json"]
    output = report.step(f"tfbundle check {VENV}", [0], command, {"NCCL_SOCKET_IFNAME": "lo"})
    found = json.loads(output or "{}")
    if any(row["name"].startswith("libnccl") for row in found.get("libraries", [])):
        report.require("NCCL names its network", bool(found["network"]["nccl"]), found["network"])
    for name in installed if bundle else []:
        command = [f"{bundle}/bin/tfbundle-run", "--require-gpu", VENV / "bin/python"]
        report.step(f"{name} under tfbundle-run", [0], [*command, KIT / f"check_{name}.py"])


def try_engine(report: Report) -> None:
    title = "the engine runs a graph of TensorFlow 1"
    libraries = list(VENV.glob("lib/*/site-packages/tensorflow/libtensorflow_cc.so.2"))
    if not libraries:
        report.skip(title, f"{VENV} has no TensorFlow 2.12 or later; set VENV")
        return
    command = [VENV / "bin/python", KIT / "check_engine.py", KIT / "engine", libraries[0], "GPU"]
    report.step(title, [0], command, {"NVIDIA_TF32_OVERRIDE": "0"})


def try_all(report: Report, scratch: Path) -> None:
    tfbundle = find_tfbundle(scratch)
    output = report.step("the node", [0], [tfbundle, "check", "--json"])
    if output is None:
        report.say("This machine has no working GPU, so nothing else was tried.")
        return
    node = json.loads(output)
    gpu = next(gpu for gpu in node["gpus"] if gpu["ok"])
    report.say(f"{gpu['name']}, {gpu['capability']}; driver {node['driver']['version']}")
    os.environ["CUDA_VISIBLE_DEVICES"] = gpu["select"]
    compare_with_smi(report, gpu)
    try_releases(report, tfbundle, {**node, "gpus": [gpu]})
    bundle = try_bundle(report, tfbundle, scratch)
    if bundle:
        try_variables(report, bundle, gpu)
        try_busy(report, bundle, gpu)
    try_frameworks(report, tfbundle, bundle)
    try_engine(report)
    if os.environ.get("BUNDLE"):
        report.step("BUNDLE", [0], [tfbundle, "check", os.environ["BUNDLE"], "--framework"])


def main() -> int:
    os.environ.pop("TFBUNDLE_ROOT", None)
    report = Report(Path(os.environ.get("REPORT") or "gpu-check.txt"))
    with tempfile.TemporaryDirectory(prefix="gpu-check-") as scratch:
        try_all(report, Path(scratch))
    return report.finish()


if __name__ == "__main__":
    sys.exit(main())
