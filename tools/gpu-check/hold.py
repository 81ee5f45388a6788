"""Holds memory on the first visible GPU, as another user's job would, until its input ends.

Each line of input is a number of MiB to leave free, and is answered with the MiB that are.
The first line of output says what is free once 1 GiB is taken.
"""

import ctypes
import sys

CUDA = ctypes.CDLL("libcuda.so.1")
MIB = 1 << 20


def call(name: str, *arguments: object) -> None:
    result = getattr(CUDA, name)(*arguments)
    if result:
        sys.exit(f"{name} failed with {result}")


def free_mib() -> int:
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    call("cuMemGetInfo_v2", ctypes.byref(free), ctypes.byref(total))
    return free.value // MIB


def take(mib: int) -> None:
    call("cuMemAlloc_v2", ctypes.byref(ctypes.c_uint64()), ctypes.c_size_t(mib * MIB))


def main() -> None:
    device, context = ctypes.c_int(), ctypes.c_void_p()
    call("cuInit", 0)
    call("cuDeviceGet", ctypes.byref(device), 0)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
    call("cuCtxSetCurrent", context)
    take(1024)
    print(free_mib(), flush=True)
    for line in sys.stdin:
        while free_mib() > int(line):
            take(min(1024, free_mib() - int(line)))
        print(free_mib(), flush=True)


if __name__ == "__main__":
    main()
