"""A lock that the first release wrote, on a recipe that has been corrected since."""

import shutil

from support import real
from support.case import ROOT, Case, manifest_of, needs

NAME = "on-tf-1.15-cuda10"


@needs("uv", "micromamba")
class Revisions(Case):
    def test_it_builds_its_own_packages_and_lock_then_takes_the_correction(self):
        for path in (ROOT / "tests/released/format-1").glob(f"{NAME}.*"):
            shutil.copy(path, self.folder)
        recipe = self.folder / f"{NAME}.json"
        locked = real.shown(recipe)["files"]
        real.download(recipe)
        options = ["--offline", "--from", real.DOWNLOADS]
        said = self.tfbundle("build", recipe, "-o", self.bundle, "--no-bytecode", *options).stderr
        self.assertEqual(1, said.count("+ pip: nvidia-cuda-nvcc-cu11==11.8.89"))
        built = manifest_of(self.bundle)["packages"]
        self.assertEqual([file["sha256"] for file in locked], [file["sha256"] for file in built])
        self.assertFalse((self.bundle / "bin/ptxas").exists())

        (self.bundle / "share/tfbundle/recipe.json").unlink()
        self.tfbundle("verify", self.bundle, "--repair", "--recipe", recipe, *options)
        self.assertIn(
            "last lock:\n  + nvidia-cuda-nvcc-cu11 11.8.89\nLocked", real.lock(recipe).stdout
        )
        self.assertEqual("", self.tfbundle("show", recipe).stderr)
