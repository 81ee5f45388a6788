"""Keeps an old CUDA off the GPUs on which it starts without an error, and computes NaN or noise."""

import ctypes
import os
import subprocess
import sys

import _tfbundle_facts as facts
from _tfbundle import ROOT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import List

MASK = "CUDA_VISIBLE_DEVICES"
CAPABILITY_MAJOR, CAPABILITY_MINOR = 75, 76
LIMIT_SECONDS = 60


def _print_capabilities() -> None:
    driver = ctypes.CDLL("libcuda.so.1")
    count, device, major, minor = (ctypes.c_int() for _ in range(4))
    if driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)):
        return
    for index in range(count.value):
        driver.cuDeviceGet(ctypes.byref(device), index)
        driver.cuDeviceGetAttribute(ctypes.byref(major), CAPABILITY_MAJOR, device)
        driver.cuDeviceGetAttribute(ctypes.byref(minor), CAPABILITY_MINOR, device)
        print(10 * major.value + minor.value)


def _visible_capabilities() -> "List[int]":
    """A child asks, because a process that has started CUDA cannot fork or choose other GPUs."""
    command = [ROOT + "/libexec/python", "-I", "-S", "-m", __name__]
    try:
        said = subprocess.check_output(command, stdin=subprocess.DEVNULL, timeout=LIMIT_SECONDS)
    except (OSError, subprocess.SubprocessError):
        return []  # The framework will meet the same fault of the driver, and report it.
    return [int(word) for word in said.split() if word.isdigit()]


def avoid_new_gpus(framework: str) -> None:
    mask = os.environ.get(MASK)
    capabilities = [] if mask in ("", "-1") else _visible_capabilities()
    too_new = [one for one in capabilities if one >= facts.WRONG_NUMBERS_FROM]
    if not too_new:
        return
    cause = "this bundle's CUDA or cuDNN silently gives wrong numbers on compute capability {}.{}"
    cause = cause.format(*divmod(too_new[0], 10))
    if len(too_new) == len(capabilities):
        raise ImportError(
            "tfbundle: {}. Use a GPU older than Ampere, or a recipe for CUDA 11 and cuDNN 8 or "
            "later. To run {} on the CPU, start it with {}=-1.".format(cause, framework, MASK)
        )
    names = mask.split(",") if mask else list(map(str, range(len(capabilities))))
    os.environ[MASK] = ",".join(
        name for name, one in zip(names, capabilities) if one not in too_new
    )
    if sys.stderr:
        sys.stderr.write("tfbundle: {}, so {} is now {}.\n".format(cause, MASK, os.environ[MASK]))


if __name__ == "__main__":
    _print_capabilities()
