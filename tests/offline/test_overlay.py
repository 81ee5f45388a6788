"""`tfbundle overlay`, over a Python that prints how it was started. The real suite runs pip."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

from support import packages
from support.case import TFBUNDLE, Case, run, variables_of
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

    def stubs(self):
        return sorted(path.name for path in self.own.glob("lib/*/site-packages/*-info"))

    def rebuild(self, python="3.9.1"):
        self.recipe(packages.python_double(python), packages.wheel("numpy", {"n.py": ""}, "2.0"))
        self.build("--force")

    def test_after_a_rebuild_each_way_in_names_a_remedy_that_works(self):
        self.overlay()
        ways = (
            [self.own / "bin/python"],
            [self.own / "bin/tfbundle-run", "python"],
            ["bash", "-c", '. "$0/bin/activate"', self.own],
        )
        self.build("--force")
        self.assertEqual([""] * 3, [run(*way).stderr for way in ways])
        self.rebuild()
        for way in ways:
            (remedy,) = re.findall("was rebuilt.*: tfbundle (.*)", run(*way).stderr)
        run("sh", "-c", f'"$0" {remedy}', TFBUNDLE)
        self.assertEqual(["numpy-2.0.dist-info"], self.stubs())
        self.assertEqual([""] * 3, [run(*way).stderr for way in ways])
        self.rebuild("3.10.1")
        self.assertIn("another Python", run(*ways[0], status=127).stderr)

    def test_many_commands_at_once_make_and_renew_one_overlay(self):
        for stubs in (
            ["numpy-1.16.6.dist-info", "tensorflow_gpu-1.13.2.dist-info"],
            ["numpy-2.0.dist-info"],
        ):
            with ThreadPoolExecutor(6) as pool:
                said = list(pool.map(lambda _: self.overlay().stderr, range(6)))
            self.assertEqual([""] * 6, said)
            self.assertEqual(stubs, self.stubs())
            self.assertEqual([], [*self.folder.glob(".my*"), *self.own.rglob("*.kept-*")])
            self.rebuild()

    def test_activation_keeps_uv_run_from_syncing_a_project_into_it(self):
        self.overlay()
        script = '. "$0/bin/activate"; echo $UV_NO_PROJECT; deactivate; echo ${UV_NO_PROJECT-gone}'
        self.assertEqual(["1", "gone"], run("bash", "-c", script, self.own).stdout.split())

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
