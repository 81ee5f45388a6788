"""Runs a command in namespaces of its own, where aarch64 programs start and `cc` makes them.

Usage: emulate.py FOLDER COMMAND...

set-up.sh fills FOLDER. The host stays as it is, which needs Linux 6.7 or later.
"""

import ctypes
import os
import shutil
import struct
import subprocess
import sys
from pathlib import Path

CLONE_NEWNS, CLONE_NEWUSER = 0x20000, 0x10000000
EM_AARCH64 = 183
BINFMT = "/proc/sys/fs/binfmt_misc"


def enter_namespaces() -> None:
    """Root keeps every user, because some tests act as another. Only an outsider may map them."""
    own, uid, gid = os.getpid(), os.getuid(), os.getgid()
    wait, go = os.pipe()
    helper = os.fork()
    if helper == 0:
        os.close(go)
        os.read(wait, 1)
        if uid:
            Path(f"/proc/{own}/setgroups").write_text("deny")
        for name, number in (("uid", uid), ("gid", gid)):
            Path(f"/proc/{own}/{name}_map").write_text(f"0 {number} 1" if uid else "0 0 4294967295")
        os._exit(0)
    refused = ctypes.CDLL(None).unshare(CLONE_NEWUSER | CLONE_NEWNS)
    os.close(go)
    if os.waitpid(helper, 0)[1] or refused:
        sys.exit("emulate: user namespaces are not allowed here")


def register_qemu() -> None:
    """The rule matches the start of a 64-bit ELF header, up to its machine. The flags keep qemu
    open, so that it works in another root, and keep the program's argv[0]."""
    magic = b"\x7fELF\2\1\1".ljust(16, b"\0") + struct.pack("<HH", 2, EM_AARCH64)
    mask = (b"\xff" * 7).ljust(16, b"\0") + struct.pack("<HH", 0xFFFE, 0xFFFF)
    fields = ["".join(f"\\x{byte:02x}" for byte in data) for data in (magic, mask)]
    qemu = shutil.which("qemu-aarch64-static")
    subprocess.run(["mount", "-t", "binfmt_misc", "none", BINFMT], check=True)
    Path(BINFMT, "register").write_text(f":aarch64:M::{fields[0]}:{fields[1]}:{qemu}:FP")


def main(folder: str, *command: str) -> None:
    enter_namespaces()
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    register_qemu()
    overlay = ["mount", "-t", "overlay", "-o", "lowerdir=usr:/usr", "none", "/usr"]
    subprocess.run(overlay, cwd=folder, check=True)
    os.execvp(command[0], command)


main(*sys.argv[1:])
