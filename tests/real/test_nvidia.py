"""The probe against NVIDIA's real headers, stub, driver library and compilers. No GPU is needed."""

import ctypes
import json
import os
import re
import shutil
import unittest
from pathlib import Path

from support import real
from support.case import BUILD, ROOT, Case, needs, run
from support.driver import node

TARGET = "targets/x86_64-linux"
PROBE = ROOT / "runtime-check/probe"


class RealParts(Case):
    def setUp(self):
        super().setUp()
        self.nvidia = real.part("nvidia")
        self.compat = next(self.nvidia.rglob("libcuda.so.575.*")).parent

    def check(self, library_path, status):
        # As root, the real cuInit would create /dev/nvidiactl.
        probe = shutil.copy(BUILD / "runtime/host-check", self.folder)
        user = real.NOBODY if os.getuid() == 0 else {}
        result = run(
            probe,
            "--cuda",
            "11.8",
            "--json",
            env={"LD_LIBRARY_PATH": library_path},
            status=status,
            **user,
        )
        return json.loads(result.stdout)

    @needs("c++")
    def test_constants_and_prototypes_agree_with_the_headers(self):
        source = Path(__file__).with_name("api_check.cpp")
        includes = [
            self.nvidia / TARGET / "include",
            self.nvidia / "include",
            ROOT / "runtime-check",
        ]
        run("c++", "-std=c++17", "-fsyntax-only", "-w", *(f"-I{path}" for path in includes), source)
        headers = "".join(path.read_text() for path in PROBE.glob("*_api.h"))
        self.assertEqual(
            set(re.findall(r"\b([A-Z_]+) = \d", headers)),
            set(re.findall(r"(?m)^SAME\((\w+),", source.read_text())),
        )

    @unittest.skipIf(Path("/proc/driver/nvidia").exists(), "this machine has a real driver")
    def test_the_real_driver_library_has_every_entry_point_and_no_gpu(self):
        driver = self.check(self.compat, 12)["driver"]
        self.assertEqual(("575.57.08", "12.9"), (driver["version"], driver["cuda"]))
        exported = run(
            "readelf", "--wide", "--dyn-syms", self.compat / "libcuda.so.1"
        ).stdout.split()
        wanted = re.findall(r"X\(\w+, (cu\w+),", (PROBE / "cuda_api.h").read_text())
        wanted += re.findall(
            r"\((cu\w+)\)", (ROOT / "runtime-check/no-device/functions.def").read_text()
        )
        self.assertGreater(len(wanted), 80)
        self.assertEqual(set(), set(wanted) - set(exported))

    def test_the_toolkits_stub_is_named(self):
        (self.files / "libcuda.so.1").symlink_to(self.nvidia / TARGET / "lib/stubs/libcuda.so")
        self.assertIn("stubs/libcuda.so is a stub", self.check(self.files, 16)["problem"])

    def kernels(self):
        """Every kernel text that the probe sends to a driver, up to CUDA 12.9's."""
        releases = re.findall(
            r'\{ "([\d.]+)", "', (ROOT / "runtime-check/common/cuda_releases.c").read_text()
        )
        for release in releases[: releases.index("12.9") + 1]:
            env = {**node("580.95.05"), "DOUBLE_PTX_FOLDER": self.files}
            self.tfbundle("check", "--cuda", release, env=env)
        paths = sorted(self.files.glob("*.ptx"))
        self.assertGreater(len(paths), 20)
        return paths

    def test_the_kernel_compiles_with_ptxas(self):
        ptxas = self.nvidia / "bin/ptxas"
        generations = sorted(set(re.findall(r"'(sm_\d+)'", run(ptxas, "--help").stdout)))
        self.assertLessEqual({"sm_50", "sm_70", "sm_90", "sm_120"}, set(generations))
        for path in self.kernels():
            for generation in generations:
                run(ptxas, "-arch", generation, "-o", self.folder / "a.cubin", path)

    def test_the_kernel_compiles_with_the_real_drivers_jit(self):
        jit = ctypes.CDLL(str(self.compat / "libnvidia-ptxjitcompiler.so.1"))

        def compile_for(text, capability):
            handle = ctypes.c_void_p()
            self.assertEqual(
                0, jit.nvPTXCompilerCreate(ctypes.byref(handle), ctypes.c_size_t(len(text)), text)
            )
            return jit.nvPTXCompilerCompile(
                handle, 1, (ctypes.c_char_p * 1)(b"--gpu-name=sm_%d" % capability)
            )

        for path in self.kernels():
            for capability in (50, 52, 60, 61, 70, 75, 80, 86, 89, 90, 100, 120):
                self.assertEqual(
                    0, compile_for(path.read_bytes(), capability), (path.name, capability)
                )
        self.assertNotEqual(0, compile_for(path.read_bytes().replace(b"xor.b32", b"xor.f32"), 70))
