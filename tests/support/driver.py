"""Builds the driver double for a given age, and describes a node to it."""

import atexit
import functools
import shutil
import subprocess
import tempfile
import uuid
from dataclasses import dataclass
from pathlib import Path

from support.case import ROOT

DOUBLES = ROOT / "tests/doubles"
# This maps a driver's version to the CUDA and PTX versions that it supports.
AGES = {
    "367.48": (8000, 50),
    "375.26": (8000, 50),
    "384.81": (9000, 60),
    "410.48": (10000, 63),
    "440.64": (10020, 65),
    "450.51.06": (11000, 70),
    "470.82.01": (11040, 74),
    "535.104.05": (12020, 82),
    "580.95.05": (13000, 90),
    "595.45.04": (13020, 92),
    "610.43.02": (13030, 93),
}


@dataclass
class Gpu:
    name: str = "Tesla V100"
    capability: int = 70
    mode: int = 0
    holder: int = 0
    bus: int = 1
    kind: str = "GPU"

    @property
    def uuid(self):
        return f"{self.kind}-{uuid.uuid5(uuid.NAMESPACE_OID, f'{self.name} {self.bus}')}"

    def __str__(self):
        return f"{self.name},{self.capability},{self.mode},{self.holder},{self.bus},{self.uuid}"


def compile_double(path, soname, *arguments):
    command = ["cc", "-shared", "-fPIC", "-O1", "-D_GNU_SOURCE", "-fvisibility=hidden"]
    command += [f"-I{ROOT}/runtime-check", f"-Wl,-soname,{soname}", "-o", path, *arguments]
    subprocess.run(command, cwd=DOUBLES, check=True)


@functools.cache
def driver_folder(version):
    folder = Path(tempfile.mkdtemp(prefix="tfbundle-driver-"))
    atexit.register(shutil.rmtree, folder)
    folder.chmod(0o755)
    levels = [f"-DCUDA_LEVEL={AGES[version][0]}", f"-DPTX_LEVEL={AGES[version][1]}"]
    sources = ["driver.c", "driver_rest.c", "node.c", "ptx.c"]
    compile_double(folder / f"libcuda.so.{version}", "libcuda.so.1", *levels, *sources)
    (folder / "libcuda.so.1").symlink_to(f"libcuda.so.{version}")
    (folder / "nvml").mkdir()
    compile_double(folder / "nvml/libnvidia-ml.so.1", "libnvidia-ml.so.1", "nvml.c", "node.c")
    return folder


@functools.cache
def library_double(soname):
    """Plays both cuBLAS and cuDNN. It is linked to the driver double, for its memory."""
    driver = driver_folder("535.104.05")
    path = driver / "library-double"
    compile_double(path, soname, "libraries.c", "node.c", driver / "libcuda.so.1")
    return path.read_bytes()


def node(version="535.104.05", gpus=None, faults="", nvml=True, state=None):
    """The environment of a node with this driver. Processes that share `state` see each other."""
    folder = driver_folder(version)
    return {
        "LD_LIBRARY_PATH": f"{folder}:{folder}/nvml" if nvml else str(folder),
        "DOUBLE_GPUS": ";".join(map(str, [Gpu()] if gpus is None else gpus)),
        "DOUBLE_FAULTS": faults,
        **({"DOUBLE_STATE": str(state)} if state else {}),
    }


def host_has_driver():
    command = ["/sbin/ldconfig", "-p"]
    return "libcuda.so.1 " in subprocess.run(command, capture_output=True, text=True).stdout


def nvidia_smi(folder, gpu):
    """Puts a program into the directory that answers `--query-gpu=uuid,pci.bus_id,memory.total`, in
    the form that the manual page of nvidia-smi gives for `--format=csv,noheader,nounits`."""
    path = folder / "nvidia-smi"
    path.write_text(f"#!/bin/sh\necho '{gpu.uuid}, 00000000:{gpu.bus:02X}:00.0, 16384'\n")
    path.chmod(0o755)
    return folder
