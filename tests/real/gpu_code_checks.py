"""What the manifest says of a real bundle's GPU code, and what the probe makes of it."""

import json
import re

from support import measured, packages, real
from support.case import manifest_of, run
from support.driver import Gpu, node


class GpuCodeChecks:
    def test_the_committed_table_matches_the_build(self):
        measured.check(self, self.name, self.root, self.built.summary)

    def test_the_targets_are_those_that_cuobjdump_lists(self):
        cuobjdump = real.part("cuobjdump") / "bin/cuobjdump"
        rows = manifest_of(self.root)["needs"]["gpu_code"]
        self.assertIn(
            "_pywrap_tensorflow_internal.so", [row["file"].split("/")[-1] for row in rows]
        )
        for row in rows:
            listed = run(cuobjdump, "--list-elf", "--list-ptx", self.root / row["file"]).stdout
            for key, ending in {"sass": "cubin", "ptx": "ptx"}.items():
                # This cuobjdump puts a spurious "a" after some old targets.
                theirs = set(re.findall(rf"\.sm_(\d+)a?\.{ending}$", listed, re.M))
                self.assertEqual(theirs, {target.rstrip("af") for target in row[key]}, row["file"])

    def test_the_probe_and_list_agree_on_every_generation(self):
        gpus = [Gpu(capability=capability, bus=capability) for capability in self.code]
        found = json.loads(
            run(
                self.root / "bin/tfbundle-check", "--json", env=node("580.95.05", gpus), status=None
            ).stdout
        )
        self.assertEqual(list(self.code.values()), [gpu["code"] for gpu in found["gpus"]])
        for gpu in found["gpus"] if self.name != "tf-1.12-cuda9" else []:
            rows = json.loads(self.tfbundle("list", "--gpu", gpu["capability"], "--json").stdout)[
                "recipes"
            ]
            self.assertEqual(
                [gpu["code"]], [row["code"] for row in rows if row["name"] == self.name]
            )

    def test_the_real_libraries_load_and_then_see_through_the_double(self):
        result = run(self.root / "bin/tfbundle-check", "--json", env=node(), status=17)
        found = json.loads(result.stdout)
        self.assertEqual("4.3", found["gpus"][0]["kernels"][0])
        self.assertEqual(
            [],
            [row for row in found["libraries"] if not row["path"].startswith(f"{self.root}/lib")],
        )
        self.assertIn("cuBLAS", found["problem"])

    def test_the_framework_check_computes_and_calls_a_cpu_fallback_a_failure(self):
        command = [self.python, self.root / "share/tfbundle/check_framework.py"]
        self.assertSays(run(*command, "CPU").stdout, "tfbundle-check: passed", "through XLA too")
        output = run(*command, env={"CUDA_VISIBLE_DEVICES": ""}, status=1).stdout
        self.assertIn("failed: TensorFlow sees no GPU", output)

    def test_audit_passes_under_decoys(self):
        for name in manifest_of(self.root)["needs"]["libraries"]:
            (self.files / name).write_bytes(packages.library(name))
        found = json.loads(
            self.tfbundle("audit", self.root, "--json", env={"LD_LIBRARY_PATH": self.files}).stdout
        )
        files = {row["library"]: row.get("file") for row in found["libraries"]}
        for name in manifest_of(self.root)["needs"]["libraries"]:
            self.assertRegex(files[name], "^lib/")
