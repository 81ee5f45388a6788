"""Every built-in recipe: built, audited and moved, then used. Each bundle is deleted afterwards."""

import json
import os
import re
import shutil
from pathlib import Path

from support import measured, packages, real
from support.case import ROOT, TFBUNDLE, Case, manifest_of, run
from support.driver import Gpu, node

from catalogue.site_modules import JaxChecks, LaterPtxasChecks, TorchChecks
from catalogue.stories import LabChecks, LayerChecks, OldDriverChecks, UnpinnedChecks

HERE = Path(__file__).parent
CAPABILITIES = (35, 37, 50, 52, 60, 61, 70, 75, 80, 86, 89, 90, 100, 103, 120)


class RecipeCase(Case):
    @classmethod
    def setUpClass(cls):
        cls.built = real.build(cls.name)
        cls.root = cls.built.path
        cls.python = cls.root / "bin/python"
        cls.manifest = manifest_of(cls.root)
        cls.recipe_keys = real.shown(cls.name)["recipe"]
        cls.addClassCleanup(real.remove, cls.root)

    def among_decoys(self):
        """A node whose library path offers a wrong copy of every GPU library first."""
        for name in os.listdir(self.root / "lib64"):
            (self.files / name).write_bytes(packages.library(name))
        env = node("580.95.05", nvml=True)
        return {**env, "LD_LIBRARY_PATH": f"{self.files}:{env['LD_LIBRARY_PATH']}"}


class EveryRecipeChecks:
    def test_the_committed_table_matches_the_build(self):
        measured.check(self, self.name, self.root, self.built.summary)

    def test_it_verifies_and_needs_no_newer_glibc_than_it_was_solved_for(self):
        run(TFBUNDLE, "verify", self.root)
        needed, target = self.manifest["needs"]["glibc"], self.recipe_keys["glibc"]
        self.assertLessEqual(int(needed.split(".")[1]), int(target.split(".")[1]))

    def test_nothing_that_was_to_be_left_out_is_there(self):
        unused = ("libnpp", "libcudnn_static", "libcublas_static", "cudnn.h", "op_kernel.h")
        names = [Path(file["path"]).name for file in self.manifest["files"]]
        self.assertEqual([], [name for name in names if name.startswith(unused)])
        cublas = [
            file
            for file in self.manifest["files"]
            if Path(file["path"]).name.startswith("libcublas.so") and "size" in file
        ]
        self.assertEqual(1, len(cublas))


class FrameworkChecks:
    def test_it_computes_on_the_cpu_after_the_move(self):
        # Under another name: "torch.py" would import itself.
        smoke = ROOT / f"builder/payload/smoke/{self.recipe_keys['smoke']}.py"
        result = run(self.python, shutil.copy(smoke, self.files / "s.py"), cwd=self.files)
        self.assertSays(result.stdout, "10 + 32: 42", "2 * 3 + 1: 7")
        self.assertNotIn("so nvidia runs", result.stderr)
        self.assertIn("No broken", run(self.root / "bin/pip", "check").stdout)

    def test_the_probes_framework_check_passes_on_the_cpu_and_fails_without_a_gpu(self):
        command = [self.python, self.root / "share/tfbundle/check_framework.py"]
        self.assertIn("tfbundle-check: passed", run(*command, "CPU").stdout)
        self.assertIn("sees no GPU", run(*command, status=1).stdout)

    def test_with_a_driver_every_gpu_library_is_mapped_from_the_bundle(self):
        needs, env = self.manifest["needs"], self.among_decoys()
        command = [self.python, HERE / "mapped.py", needs["framework"], *needs["libraries"]]
        found = json.loads(run(*command, env=env).stdout.splitlines()[-1])
        outside = {
            Path(path).name for path in found["paths"] if not path.startswith(f"{self.root}/")
        }
        self.assertLessEqual(outside, {"libcuda.so.580.95.05", "libnvidia-ml.so.1"})
        wanted = {str((self.root / "lib" / name).resolve()) for name in needs["libraries"]}
        self.assertLessEqual(wanted, set(found["paths"]))
        self.assertTrue(wanted & set(found["by_framework"]), found)
        self.assertIn(found["gpus"], (None, 1))

    def test_pip_points_to_an_overlay_which_works_and_keeps_numpy(self):
        for package in (
            packages.wheel("mine", {"mine.py": "import numpy"}, requires=["numpy"]),
            packages.wheel("numpy", {"numpy/__init__.py": ""}, "99"),
        ):
            self.server.offer(package)
        install = ["install", "--no-index", "--find-links", self.files]
        refusal = run(self.root / "bin/pip", *install, "mine", status=1).stderr
        self.assertIn("tfbundle overlay", refusal)
        self.tfbundle("overlay", self.root, "own")
        pip, python = self.folder / "own/bin/pip", self.folder / "own/bin/python"
        run(pip, *install, "--upgrade", "mine", "numpy")
        self.assertIn("protected.txt", run(pip, *install, "numpy==99", status=1).stderr)
        code = f"import mine, {self.manifest['needs']['framework']}; print(mine.numpy.__file__)"
        self.assertTrue(run(python, "-c", code).stdout.startswith(f"{self.root}/"))

    def test_its_ptxas_knows_every_gpu_that_the_recipe_claims(self):
        ptxas = self.root / "bin/ptxas"
        if not ptxas.exists() or ptxas.read_bytes().startswith(b"#!"):
            self.skipTest("this recipe has no ptxas, or a stand-in")
        known = set(re.findall(r"'sm_(\d+)'", run(ptxas, "--help").stdout))
        for capability in map(str, CAPABILITIES):
            listed = self.tfbundle("list", "--gpu", capability, "--json").stdout
            rows = json.loads(listed)["recipes"]
            if any(row["name"] == self.name and row["runs"] == "yes" for row in rows):
                self.assertIn(capability, known)

    def test_tfbundle_check_finds_the_same_stack_in_a_venv_over_it(self):
        run(self.python, "-m", "venv", "--without-pip", "--system-site-packages", self.folder / "v")
        result = self.tfbundle(
            "check",
            "v",
            "--json",
            env=node("580.95.05", [Gpu(capability=self.capability())]),
            status=17,
        )
        found, needs = json.loads(result.stdout), self.manifest["needs"]
        self.assertEqual(needs["framework"], found["environment"]["framework"])
        self.assertEqual((needs["cuda"], 0), (found["cuda"], found["environment"]["exit_code"]))
        self.assertRegex(found["problem"], "cuBLAS SGEMM failed|the framework")

    def capability(self):
        return 80 if float(self.manifest["needs"]["cuda"]) >= 11 else 61

    def test_tensorboard_starts_where_there_is_one(self):
        if not (self.root / "bin/tensorboard").exists():
            self.skipTest("this recipe has no TensorBoard")
        # Old releases print their usage and then exit with 1.
        self.assertRegex(
            run(self.root / "bin/tensorboard", "--help", status=None).stdout, "--logdir|USAGE"
        )


STORIES = {
    "jax-0.12-cuda12.9": (JaxChecks,),
    "torch-2.16-cuda13.2": (TorchChecks,),
    "tf-1.15-cuda10": (LaterPtxasChecks,),
    "tf-2.12-cuda11.8-lab": (LabChecks,),
    "cuda10.2-cudnn7": (LayerChecks,),
    "swift-0.9-cuda10.2": (LayerChecks, UnpinnedChecks),
    "tf-0.11-cuda8": (OldDriverChecks, UnpinnedChecks),
    "tf-0.12-cuda8": (OldDriverChecks,),
}


def define_cases():
    for row in json.loads(run(TFBUNDLE, "list", "--json").stdout)["recipes"]:
        name = row["name"]
        checks = (FrameworkChecks,) if "python" in row else ()
        bases = (EveryRecipeChecks, *checks, *STORIES.get(name, ()), RecipeCase)
        globals()[name] = type(name, bases, {"name": name})


define_cases()
