"""Small bundles for the probe, with doubles of cuBLAS and cuDNN and made-up GPU code."""

import json
import struct

from support import packages
from support.case import Case, run
from support.driver import library_double
from support.packages import Program, conda


def fatbin(sass, ptx, isa):
    entries = b""
    for kind, targets in ((2, sass), (1, ptx), (8, "10")):
        for target in targets.split():
            flags = {"a": 0x100000, "f": 0x200000}.get(target[-1], 0) | 0x11
            major, minor = map(int, isa.split("."))
            header = struct.pack(
                "<HHIQIIHHIQQ",
                kind,
                0x101,
                64,
                8,
                0,
                0,
                minor,
                major,
                int(target.rstrip("af")),
                0,
                flags,
            )
            entries += header.ljust(72, b"\0")
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries


def with_gpu_code(data, links=()):
    numbers = ",".join(map(str, data))
    source = f'__attribute__((section(".nv_fatbin"), used)) char code[] = {{{numbers}}};'
    return packages.library("_tf.so", links=links, source=source)


def kernel_module(version):
    line = f"NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  {version}  Release Build"
    mount = "mount -t tmpfs none /proc/driver; mkdir /proc/driver/nvidia"
    return f"{mount}; echo '{line}' >/proc/driver/nvidia/version"


class ProbeCase(Case):
    def make(
        self,
        cuda="9.0",
        sass="35 52 60 70",
        ptx="70",
        isa="6.0",
        cudnn="7",
        python="",
        more=None,
        links=(),
        version="1.12.0",
        **keys,
    ):
        """`python` is the shell script that plays the bundle's interpreter. `links` and `version`
        are TensorFlow's."""
        files = {
            "lib/libdevice.10.bc": "x",
            "lib/libcublas.so.9.0": library_double("libcublas.so.9.0"),
            f"lib/libcudnn.so.{cudnn}": library_double(f"libcudnn.so.{cudnn}"),
            **(more or {}),
        }
        self.recipe(
            conda("python", {"bin/python3.9": Program("#!/bin/sh\n" + python)}, "3.9.1"),
            conda("toolkit", files),
            packages.wheel(
                "tensorflow",
                {"tensorflow/_tf.so": with_gpu_code(fatbin(sass, ptx, isa), links)},
                version,
            ),
            cuda=cuda,
            **keys,
        )
        self.build("--force")
        self.probe = self.bundle / "bin/tfbundle-check"

    def text(self, env, status, *arguments):
        return run(self.probe, *arguments, env=env, status=status).stdout

    def found(self, env, status, *arguments):
        found = json.loads(self.text(env, status, "--json", *arguments))
        self.assertEqual((status, status == 0), (found["exit_code"], found["ok"]))
        self.assertEqual(status != 0, bool(found["problem"] and found["remedy"]))
        return found

    def inside(self, setup, env, status):
        """The probe's text after the shell commands `setup` have run in a mount namespace."""
        command = ["unshare", "-rm", "sh", "-ec", setup + '; exec "$0"', self.probe]
        return run(*command, env=env, status=status, cwd=self.folder).stdout
