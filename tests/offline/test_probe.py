"""bin/tfbundle-check against the driver double."""

import unittest

from support import packages
from support.case import Case, run
from support.driver import Gpu, host_has_driver, node


class Probe(Case):
    def check(self, cuda, env, status):
        self.recipe(packages.conda("a", {"lib/libdevice.10.bc": "x"}), cuda=cuda)
        self.build("--force")
        return run(self.bundle / "bin/tfbundle-check", env=env, status=status).stdout

    def test_a_working_node_passes(self):
        self.assertIn("all 2048 words are right", self.check("9.0", node("384.81"), 0))

    @unittest.skipIf(host_has_driver(), "this machine has a real driver")
    def test_no_driver(self):
        self.assertSays(self.check("9.0", {}, 10), "no NVIDIA driver", "GPU node")

    def test_a_driver_that_is_too_old(self):
        self.assertSays(self.check("10.0", node("384.81"), 11), "CUDA 9.0", "410.48")

    def test_minor_version_compatibility_has_a_floor(self):
        self.assertIn("minor-version", self.check("11.8", node("470.82.01"), 0))
        self.assertIn("450.80.02", self.check("11.8", node("450.51.06"), 11))

    def test_no_gpu(self):
        self.assertIn("is ''", self.check("9.0", {**node(), "CUDA_VISIBLE_DEVICES": ""}, 12))

    def test_a_launch_that_does_nothing_and_one_wrong_bit(self):
        self.assertIn("1024 of 1024", self.check("9.0", node(faults="cuLaunchKernel=idle"), 15))
        self.assertIn("1 of 1024", self.check("9.0", node(faults="cuMemcpyDtoH_v2=flip"), 15))

    def test_one_good_gpu_is_enough(self):
        gpus = [Gpu(mode=3, holder=1), Gpu(bus=2)]
        self.assertSays(self.check("9.0", node(gpus=gpus), 0), "exclusive mode", "words are right")
