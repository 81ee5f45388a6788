"""Keeps an old CUDA off the GPUs on which it starts without an error, and computes NaN or noise."""

import ctypes
import functools
import os
import posix
import subprocess
import sys

from _tfbundle import ROOT
from _tfbundle_finder import wraps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Dict, List, Optional, Type

MASK, ORDER = "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"
WRONG_FROM, WRONG_GENERATION = int("@WRONG_FROM@"), "@WRONG_GENERATION@"
CAPABILITY_MAJOR, CAPABILITY_MINOR = 75, 76
LIMIT_SECONDS = 60
# This process finds the driver by these, whatever the script changes later.
FIRST_VARIABLES = dict(os.environ)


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


@functools.lru_cache(maxsize=None)
def _visible_capabilities(mask: "Optional[str]", order: "Optional[str]") -> "List[int]":
    """A child asks, because a process that has started CUDA cannot fork or choose other GPUs."""
    command = [ROOT + "/libexec/python", "-I", "-S", "-m", __name__]
    variables = {**FIRST_VARIABLES, MASK: mask, ORDER: order}
    env = {name: value for name, value in variables.items() if value is not None}
    try:
        said = subprocess.check_output(
            command, stdin=subprocess.DEVNULL, env=env, timeout=LIMIT_SECONDS
        )
    except (OSError, subprocess.SubprocessError):
        return []  # The framework will meet the same fault of the driver, and report it.
    return [int(word) for word in said.split() if word.isdigit()]


def _safe_mask(
    framework: str, variables: "Dict[str, Optional[str]]", refusal: "Optional[Type[Exception]]"
) -> "Optional[str]":
    """Hides the GPUs that are too new. If that leaves none, it raises `refusal` unless None."""
    mask = variables[MASK]
    capabilities = [] if mask in ("", "-1") else _visible_capabilities(mask, variables[ORDER])
    too_new = [one for one in capabilities if one >= WRONG_FROM]
    if not too_new:
        return mask
    cause = "this bundle's CUDA or cuDNN silently gives wrong numbers on compute capability {}.{}"
    cause = cause.format(*divmod(too_new[0], 10))
    if refusal and len(too_new) == len(capabilities):
        raise refusal(
            "tfbundle: {}. Use a GPU older than {}, or a recipe for CUDA 11 and cuDNN 8 or later. "
            "To run {} on the CPU, set {}=-1.".format(cause, WRONG_GENERATION, framework, MASK)
        )
    names = mask.split(",") if mask else list(map(str, range(len(capabilities))))
    mask = ",".join(name for name, one in zip(names, capabilities) if one not in too_new) or "-1"
    if sys.stderr:
        sys.stderr.write("tfbundle: {}, so {} is now {}.\n".format(cause, MASK, mask))
    return mask


def avoid_new_gpus(framework: str) -> None:
    """CUDA reads both variables at its first use, and scripts often set them after the import."""
    wanted = {name: os.environ.get(name) for name in (MASK, ORDER)}
    mask = _safe_mask(framework, wanted, ImportError)
    if mask is not None:
        os.environ[MASK] = mask

    def change(real: "Any", *arguments: "Any") -> None:
        name, *value = map(os.fsdecode, arguments)
        mask = None
        if name in wanted:
            after = {**wanted, name: value[0] if value else None}
            # Any other change may be a step on the way, as when a test restores os.environ.
            chooses_gpus = name == MASK and value
            mask = _safe_mask(framework, after, RuntimeError if chooses_gpus else None)
            wanted.update(after)
        real(*arguments)
        if mask is not None:
            posix.putenv(MASK, mask)

    # Before Python 3.9, each of these mappings has its own reference to the two functions.
    for function in ("putenv", "unsetenv"):
        for owner in (os, os.environ, os.environb):
            wraps(owner, function)(change)


if __name__ == "__main__":
    _print_capabilities()
