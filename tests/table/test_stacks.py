"""Each stack of the table that is no built-in recipe: `new`, `lock`, and a build with its smoke
test, and the framework's check on the CPU. These are solved afresh, so a failure may mean that a
registry has moved on."""

import os

from support import measured, real
from support.case import ROOT, Case, needs, run
from support.table import rows


@needs("uv", "micromamba")
class Stacks(Case):
    def gather(self, recipe):
        """A directory of this stack alone, because together they would fill a disk."""
        for file in real.shown(recipe)["files"]:
            if (real.DOWNLOADS / file["file"]).exists():
                os.symlink(real.DOWNLOADS / file["file"], self.files / file["file"])
        real.download(recipe, self.files)

    def check(self, framework, version, *options, build=""):
        recipe = self.folder / "lab.json"
        self.tfbundle("new", recipe, f"--{framework}", version, *options)
        self.assertNotIn("warning:", real.lock(recipe).stderr)
        self.gather(recipe)
        if "files" in real.shown(recipe)["recipe"]:
            recipe = real.with_stand_ins(recipe, self.folder / "stand-ins")
        said = self.tfbundle(
            "build", recipe, "-o", self.bundle, "--no-bytecode", "--from", self.files
        )
        self.assertEqual([], [line for line in said.stderr.splitlines() if "warning:" in line])
        self.bundle = self.bundle.rename(self.folder / "moved")
        check = self.bundle / "share/tfbundle/check_framework.py"
        said = run(
            self.bundle / "bin/python",
            check,
            "CPU",
            env={"HOME": self.folder, "JAX_PLATFORMS": "cpu"},
        )
        self.assertIn("tfbundle-check: passed", said.stdout)
        measured.check(self, f"{framework}-{version}{build}", self.bundle)

    def test_another_build_tensorflow_2_10(self):
        self.check("tensorflow", "2.10", "--gpu", "9.0", build="-cuda11.8")

    def test_another_build_of_the_engine_for_an_old_driver(self):
        recipe = self.folder / "lab.json"
        self.tfbundle("new", recipe, "--tensorflow", "1.15", "--gpu", "8.0", "--driver", "470.82")
        real.lock(recipe)
        self.gather(recipe)
        self.tfbundle("build", recipe, "-o", self.bundle, "--no-bytecode", "--from", self.files)
        run(self.bundle / "bin/python", ROOT / "tests/real/scripts/engine_cases.py")
        recorded = measured.entries_of(measured.CATALOGUE.read_text())["tf-2.12-cuda11.8"]
        found = measured.entry_for("tf-2.12-cuda11.8", self.bundle, None)
        self.assertEqual(recorded.splitlines()[:-1], found.splitlines()[:-1])

    def test_another_build_torch_1_9(self):
        self.check("torch", "1.9", "--gpu", "9.0", build="-conda")

    def test_another_build_torch_1_10(self):
        self.check("torch", "1.10", "--gpu", "9.0", build="-conda")

    def test_another_build_torch_1_11(self):
        self.check("torch", "1.11", "--gpu", "9.0", build="-conda")


for framework, row in rows():
    if not isinstance(row["recipe"], str):
        setattr(
            Stacks,
            f"test_{framework}_{row['version'].replace('.', '_')}_builds",
            lambda self, chosen=(framework, row["version"]): self.check(*chosen),
        )
