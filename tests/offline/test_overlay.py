"""`tfbundle overlay`, over a Python that prints how it was started. The real suite runs pip."""

import json

from support import packages
from support.case import Case, run, variables_of
from support.driver import node


class Overlay(Case):
    def setUp(self):
        super().setUp()
        commands = "[console_scripts]\ntensorboard = t:main\n"
        self.recipe(
            packages.python_double(),
            packages.wheel("tensorflow-gpu", {"t.py": ""}, "1.13.2", entry_points=commands),
            packages.wheel("numpy", {"n.py": ""}, "1.16.6"),
            packages.conda("cuda", {"lib/libcufft.so.10": packages.library("libcufft.so.10")}),
            pip=["tensorflow-gpu==1.13.2", "h5py<3", "tqdm"],
        )
        self.build()
        self.own = self.folder / "my $own 'one'"

    def overlay(self, **options):
        return self.tfbundle("overlay", self.bundle, self.own, "--json", **options)

    def test_it_is_small_and_leaves_the_bundle_alone(self):
        protected = json.loads(self.overlay().stdout)["protected"]
        self.assertLessEqual(
            {"tensorflow-gpu==1.13.2", "numpy==1.16.6", "tensorflow<0", "h5py<3"}, set(protected)
        )
        self.assertNotIn("tqdm", protected)
        self.assertLess(sum(path.lstat().st_size for path in self.own.rglob("*")), 200_000)
        self.tfbundle("verify", self.bundle)

    def test_activation_gives_its_commands_and_the_bundles_gpu_libraries(self):
        self.overlay()
        script = (
            'source "$0/bin/activate"; ls "$LD_LIBRARY_PATH" >&2; command -v tensorboard >&2; env'
        )
        result = run("bash", "-euc", script, self.own)
        self.assertSays(result.stderr, "libcufft.so.10", self.own / "bin/tensorboard")
        self.assertEqual(str(self.own), variables_of(result.stdout)["CUDA_HOME"])
        self.assertIn(
            f"argument={self.own}/bin/tensorboard", run(self.own / "bin/tensorboard").stdout
        )
        self.assertIn(
            str(self.bundle), self.tfbundle("check", self.own, "--json", env=node()).stdout
        )

    def test_after_the_bundle_moves_it_is_renewed_and_keeps_its_packages(self):
        self.overlay()
        mine = [self.own / "lib/python3.9/site-packages/mine.py", self.own / "bin/tensorboard"]
        for path in mine:
            path.write_text("mine")
        self.bundle = self.bundle.rename(self.folder / "moved")
        self.overlay()
        self.assertEqual(["mine"] * 2, [path.read_text() for path in mine])
        self.assertIn("argument=-V", run(self.own / "bin/python", "-V").stdout)

    def test_wrong_places_and_bundles_are_refused(self):
        self.overlay()
        for bundle, folder, words in (
            (self.files, "new", "not a bundle"),
            (self.bundle, self.files, "not an overlay"),
            (self.bundle, self.bundle / "inner", "inside the bundle"),
            (self.bundle, "a:b", "colon"),
        ):
            self.assertIn(words, self.tfbundle("overlay", bundle, folder, status=1).stderr)
        for package, words in (
            (packages.python_double("3.8.1"), "another Python"),
            (packages.conda("a", {"a": ""}), "no Python"),
        ):
            self.recipe(package)
            self.build("--force")
            self.assertIn(words, self.overlay(status=1).stderr)
        self.assertIn(
            "not a bundle",
            self.tfbundle("build", "lab.json", "-o", self.own, "--force", status=1).stderr,
        )
