"""A rehearsal of `make gpu-check` on the doubles, with this build and generated packages."""

import os
import shutil
import sys
import tarfile
import unittest

from support import packages
from support.case import ROOT, TFBUNDLE, run, write_locked
from support.driver import Gpu, host_has_driver, node, nvidia_smi

from offline.test_check_environment import EnvironmentCase

H100 = Gpu("H100", 90)


class Rehearsal(EnvironmentCase):
    def setUp(self):
        super().setUp()
        self.kit = shutil.copytree(ROOT / "tools/gpu-check", self.folder / "kit")
        shutil.copy(ROOT / "builder/payload/checks/torch.py", self.kit / "check_torch.py")
        with tarfile.open(self.kit / "tfbundle.tar.gz", "w:gz", compresslevel=1) as archive:
            archive.add(TFBUNDLE, "tfbundle-0/bin/tfbundle")
        zlib = packages.conda("libzlib", {"lib/libz.so.1": packages.library("libz.so.1")})
        self.write(self.kit / "downloads", {zlib.file: zlib.data})
        write_locked(self.kit / "node.json", {}, [zlib.lock_entry()])
        self.install_torch("90")

    def rehearse(self, env, status, listed=H100):
        path = f"{nvidia_smi(self.files, listed)}:{os.path.dirname(sys.executable)}:/usr/bin:/bin"
        own = {"PATH": path, "VENV": self.root, "CUDA_FROM": self.wheels, "TMPDIR": self.folder}
        command = ["make", "-sC", ROOT, "gpu-check", f"KIT={self.kit}", f"BUILD={self.folder}"]
        return run(*command, env={**env, **own}, status=status)

    def test_every_step_passes_on_a_healthy_node(self):
        output = self.rehearse(node("580.95.05", [H100], state=self.files), 0).stdout
        self.assertRegex(output, r"\n3\d passed, 0 failed, 1 skipped\n$")
        self.assertSays(
            output, "400 MiB free: status 13", "CUDA 9.0 on a driver for 13.0: status 14"
        )
        self.assertIn("has no TensorFlow 2.12 or later", output)
        self.assertIn('"sgemm": true', (self.folder / "gpu-check.txt").read_text())

    def test_a_wrong_result_or_another_gpus_uuid_fails_it(self):
        env = node("580.95.05", [H100], "cudnnConvolutionForward=flip", state=self.files)
        output = self.rehearse(env, 2, Gpu("Another", 90)).stdout
        self.assertSays(output, "FAILED its probe: status 17", "FAILED the UUID")

    @unittest.skipIf(host_has_driver(), "this machine has a real driver")
    def test_without_a_gpu_or_a_kit_it_fails_and_says_why(self):
        self.assertSays(self.rehearse({}, 2).stdout, "no NVIDIA driver", "no working GPU")
        shutil.rmtree(self.kit)
        self.assertIn("make gpu-kit", self.rehearse({}, 2).stderr)
