"""Small bundles in several versions, for ship, emit and export."""

import hashlib
import os
import random

from support import packages
from support.case import Case
from support.machine import LOADER
from support.packages import Link, Program

LARGE = random.Random(1).randbytes(300_000) + bytes(300_000)
# These few files look like a system, for the base of an image.
SYSTEM = {
    "usr/bin/sh": Program("shell"),
    "bin": Link("/usr/bin"),
    LOADER: Program("loader"),
    "lib64/libc.so.6": "\0GLIBC_2.2.5\0GLIBC_2.28\0",
}


def id_of(bundle):
    return hashlib.sha256((bundle / "share/tfbundle/manifest.json").read_bytes()).hexdigest()[:12]


def tree_of(root):
    """Each path's link target, or its execute bit and content."""
    found = {}
    for path in root.rglob("*"):
        if path.is_symlink():
            found[str(path.relative_to(root))] = os.readlink(path)
        elif path.is_file():
            digest = hashlib.sha256(path.read_bytes()).hexdigest()
            found[str(path.relative_to(root))] = (bool(path.stat().st_mode & 0o100), digest)
    return found


class ShippingCase(Case):
    def version(self, word="1", more=None, where=None, modules=(), arguments=(), **keys):
        files = {
            "share/word": word,
            "share/seven": "1234567",
            "share/empty": "",
            "share/large": LARGE,
            "share/link": Link("large"),
            "share/tool": Program("#!/bin/sh\necho tool\n"),
            **(more or {}),
        }
        toolkit = {
            "lib/libdevice.10.bc": "x",
            "lib/libcublas.so.9.0": packages.library("libcublas.so.9.0"),
        }
        self.recipe(
            packages.python_double(),
            packages.conda("cudatoolkit", toolkit),
            packages.conda("data", files),
            *(packages.wheel(name, {f"{name}/__init__.py": ""}) for name in modules),
            cuda="9.0",
            **keys,
        )
        where = where or self.folder / f"v{word}"
        self.tfbundle("build", "lab.json", "-o", where, "--no-bytecode", *arguments)
        return where
