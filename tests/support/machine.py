"""The processor of the tfbundle under test, which under emulation is not this Python's."""

import os
import struct
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("TFBUNDLE_BUILD", "build")
TFBUNDLE = BUILD / "tfbundle"

with TFBUNDLE.open("rb") as program:
    IS_ARM = struct.unpack("<18xH", program.read(20)) == (183,)
MACHINE, OTHER_MACHINE = ("aarch64", "x86_64") if IS_ARM else ("x86_64", "aarch64")
SUBDIRS = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}
SUBDIR = SUBDIRS[MACHINE]
LOADER = "lib/ld-linux-aarch64.so.1" if IS_ARM else "lib64/ld-linux-x86-64.so.2"
IS_EMULATED = os.uname().machine != MACHINE
