"""Prints recipes/table/glibc.txt, which gives the release that brought each of glibc's symbols.

Usage: glibc_table.py FOLDER...

Each FOLDER holds libc.so.6 and its kin for one platform. The table is from Debian 12's glibc 2.36.
"""

import re
import subprocess
import sys
import textwrap
from pathlib import Path

LIBRARIES = ["libc", "libm", "libpthread", "libdl", "librt", "libutil", "libresolv", "libanl"]
LIBRARIES += ["libmvec", "ld-linux-x86-64", "ld-linux-aarch64"]


def main(folders: list[Path]) -> None:
    first: dict[str, tuple[int, ...]] = {}
    paths = [
        path for folder in folders for name in LIBRARIES for path in folder.glob(f"{name}.so.[0-9]")
    ]
    listing = subprocess.check_output(["nm", "-D", "--defined-only", *paths], text=True)
    for name, version in re.findall(r"(?m) (\w+)@@?GLIBC_([\d.]+)$", listing):
        release = tuple(map(int, version.split(".")))
        first[name] = min(release, first.get(name, release))
    print("# tools/glibc_table.py wrote this, from the symbol versions in glibc's libraries.")
    for release in sorted(set(first.values())):
        names = " ".join(sorted(name for name in first if first[name] == release))
        for line in textwrap.wrap(names, 1000):
            print(".".join(map(str, release)), line)


main([Path(name) for name in sys.argv[1:]])
