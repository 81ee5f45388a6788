"""`tfbundle check` judges an earlier release's bundle with today's probe and today's rules."""

import json

from support import released
from support.case import manifest_of
from support.driver import Gpu, library_double, node
from support.packages import conda, library, python_double, wheel
from support.probing import ProbeCase, fatbin, with_gpu_code

from offline.test_compatibility import recording

LIBRARIES = "lib/python3.9/site-packages/torch/lib"


def on(capability):
    return node(gpus=[Gpu(capability=capability)])


class EarlierBundles(ProbeCase):
    def date(self, release="0.1.0", **needs):
        """The bundle's own probe then only prints a word."""
        manifest = manifest_of(self.bundle)
        manifest["tfbundle"] = release
        manifest["needs"].update(needs)
        (self.bundle / "share/tfbundle/manifest.json").write_text(json.dumps(manifest))
        (self.bundle / "bin/tfbundle-check").write_text("#!/bin/sh\necho own\nexit 3\n")

    def check(self, env, status, *words, path=None):
        said = self.tfbundle("check", path or self.bundle, "--json", *words, env=env, status=status)
        return json.loads(said.stdout)

    def build_torch(self):
        files = {
            "torch/lib/libtorch_cuda.so": with_gpu_code(fatbin("70 80 90", "", "8.1")),
            "torch/lib/libtorch_cuda_linalg.so": with_gpu_code(fatbin("80", "", "8.1")),
        }
        toolkit = conda("toolkit", {"lib/libdevice.10.bc": "x"})
        self.recipe(python_double(), toolkit, wheel("torch", files, "2.2.2"), cuda="12.1")
        self.build()

    def test_a_helper_library_no_longer_rules_a_gpu_out_and_the_framework_still_does(self):
        self.build_torch()
        helper = {"file": f"{LIBRARIES}/libtorch_cuda_linalg.so", "sass": ["80"], "ptx": []}
        self.date(gpu_code=[helper])
        self.tfbundle("overlay", self.bundle, "mine")
        for path in (self.bundle, "mine"):
            found = self.check(on(90), 0, path=path)
            self.assertEqual(
                (str(self.bundle), "native"), (found["bundle"], found["gpus"][0]["code"])
            )
        self.assertIn("libtorch_cuda.so has no code", self.check(on(61), 14)["problem"])

    def test_libraries_are_found_as_the_bundles_python_finds_them(self):
        self.make(python='case "$*" in *tensorflow*) echo "tfbundle-check: passed: today";; esac')
        self.date()
        (self.files / "libcublas.so.9.0").write_bytes(library("libcublas.so.9.0"))
        env = node()
        env["LD_LIBRARY_PATH"] = f"{self.files}:{env['LD_LIBRARY_PATH']}"
        gpu = self.check(env, 0, "--framework")["gpus"][0]
        self.assertEqual(
            [True, True, "today"], [gpu[key] for key in ("sgemm", "convolution", "framework")]
        )

    def test_a_lost_library_fails_even_if_the_node_has_one(self):
        self.make()
        self.date()
        (self.bundle / "lib/libcublas.so.9.0").unlink()
        (self.files / "libcublas.so.9.0").write_bytes(library_double("libcublas.so.9.0"))
        env = node()
        env["LD_LIBRARY_PATH"] = f"{self.files}:{env['LD_LIBRARY_PATH']}"
        self.assertIn("came from outside the bundle", self.check(env, 17)["problem"])

    def test_a_damaged_or_later_bundle_is_left_to_its_own_probe(self):
        self.build_torch()
        self.date("99.0.0")
        said = self.tfbundle("check", self.bundle, env=on(90), status=3)
        self.assertEqual(("own\n", ""), (said.stdout, said.stderr))
        self.date()
        (self.bundle / LIBRARIES / "libtorch_cuda.so").unlink()
        said = self.tfbundle("check", self.bundle, env=on(90), status=3)
        self.assertSays(said.stderr, "libtorch_cuda.so", "verify --repair", "older probe")

    def test_the_recorded_bundles_versions_and_overlays_are_judged(self):
        for number in (1, 2):
            root = self.folder / f"format-{number}"
            released.unpack(recording(number, "stored"), root)
            for path in ("out", "mine", "site/lab/current"):
                self.assertTrue(self.check(node(), 0, path=root / path)["ok"])
