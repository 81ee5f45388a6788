"""Programs and stored files from earlier releases keep working. See tests/released/README.md."""

import json
import os
import re
import shutil

from support import released
from support.case import ROOT, Case, manifest_of, run
from support.probing import ProbeCase


def recording(number, name):
    return json.loads((ROOT / f"tests/released/format-{number}/{name}.json").read_text())


class RecordedCase(Case):
    """Starts in a directory as the release of that format left it."""

    FORMAT, RECORDING = 1, "stored"

    def setUp(self):
        super().setUp()
        released.unpack(recording(self.FORMAT, self.RECORDING), self.folder)

    def result(self, *arguments, **options):
        return json.loads(self.tfbundle(*arguments, "--json", **options).stdout)


def of_packages(bundle):
    return [file for file in manifest_of(bundle)["files"] if file["package"] != "tfbundle"]


class Interface(ProbeCase):
    def test_every_command_option_status_field_path_and_variable_is_still_there(self):
        today = released.interface(self)
        for number in (1, 2):
            promised = recording(number, "interface")
            lost = {use: set(facts) - set(today.get(use, ())) for use, facts in promised.items()}
            self.assertEqual({}, {use: facts for use, facts in lost.items() if facts}, number)


class StoredFiles(RecordedCase):
    def test_the_recipe_and_lock_build_the_same_packages_from_the_store(self):
        for arguments in ([], ["--force", "--link"]):
            self.result("build", "lab.json", "-o", "new", "--no-bytecode", "--offline", *arguments)
            self.assertEqual(of_packages(self.bundle), of_packages(self.folder / "new"))

    def test_the_config_file_still_chooses_the_mirrors(self):
        found = self.result("sources", env=dict.fromkeys(self.server.variables()))
        self.assertEqual("file:///mirror/simple", found["pypi"]["value"])
        self.assertEqual("file:///mirror/conda", found["conda"]["value"])

    def test_the_store_is_counted_and_pruned(self):
        found = self.result("cache", "info")
        self.assertEqual((3, 3), (found["downloads"]["count"], found["trees"]["count"]))
        self.result("cache", "prune")
        self.assertEqual([], [path for path in self.store.rglob("*") if path.is_file()])

    def test_the_bundle_is_verified_repaired_and_exported(self):
        self.assertEqual(
            len(manifest_of(self.bundle)["files"]), self.result("verify", "out")["files"]
        )
        module = "lib/python3.9/site-packages/numpy.py"
        (self.bundle / module).unlink()
        self.assertEqual(
            [module], self.result("verify", "out", "--repair", "--offline")["restored"]
        )
        self.result("export", "out", "-o", "out.tar")
        self.assertEqual(
            "ANSWER = 42\n", run("tar", "-xOf", self.folder / "out.tar", f"lab/{module}").stdout
        )

    def test_shipped_versions_are_listed_rolled_back_shared_and_pruned(self):
        listed = self.result("ship", "--list", "site/lab")
        current, previous = listed["current"], listed["previous"]
        self.assertEqual({current, previous}, {row["id"] for row in listed["versions"]})
        self.assertEqual(previous, self.result("ship", "--rollback", "site/lab")["current"])
        self.result("verify", "site/lab/current")
        self.build("--force", "--offline")
        self.assertGreater(self.result("ship", "out", "site")["shared_files"], 0)
        pruned = self.result("ship", "--prune", "site/lab", "--keep", "1", "--older-than", "0")
        self.assertEqual([current], pruned["removed"])
        self.assertNotIn(current, os.listdir(self.folder / "site/modulefiles/lab"))

    def test_the_overlay_follows_its_bundle_and_keeps_its_packages(self):
        own = self.folder / "mine/lib/python3.9/site-packages/own.py"
        own.write_text("mine")
        self.assertIn(str(self.folder / "mine"), self.result("emit", "modulefile", "mine")["text"])
        shutil.move(self.bundle, self.folder / "moved")
        self.assertIn("numpy==1.16.6", self.result("overlay", "moved", "mine")["protected"])
        self.assertEqual("mine", own.read_text())
        self.assertIn("argument=-V", run(self.folder / "mine/bin/python", "-V").stdout)

    def test_all_of_it_counts_as_ours(self):
        for command in (
            ["ship", "out", "site"],
            ["build", "lab.json", "-o", "out", "--no-bytecode", "--offline", "--force"],
            ["ship", "out", "site"],
            ["ship", "--prune", "site/lab", "--older-than", "0"],
        ):
            self.assertNotIn("warning", self.tfbundle(*command).stderr)
        self.assertEqual(1, len(self.result("ship", "--list", "site/lab")["versions"]))
        self.assertEqual(3, len(os.listdir(self.folder / "site/modulefiles/lab")))


class StoredFilesOfFormat2(StoredFiles):
    FORMAT = 2

    def test_the_overlays_own_files_count_as_ours(self):
        self.assertNotIn("warning", self.tfbundle("overlay", "out", "mine").stderr)


class KeysOfFormat2(RecordedCase):
    FORMAT, RECORDING = 2, "solved"

    def test_each_key_of_a_recipe_and_its_lock_is_read(self):
        for name in ("keys", "sources"):
            recipe, lock = (
                json.loads((self.folder / f"{name}{ending}").read_text())
                for ending in (".json", ".lock.json")
            )
            shown = self.result("show", f"{name}.json")
            self.assertTrue(shown["locked"], shown)
            self.assertEqual(recipe, {key: shown["recipe"][key] for key in recipe})
            self.assertEqual(lock["files"], shown["files"])
            tools = lock.get("compilers", []) + lock.get("build_requirements", [])
            self.assertEqual(tools, shown["tools"])

    def test_locking_again_needs_no_solver_and_loses_nothing(self):
        for name in ("keys", "sources"):
            path = self.folder / f"{name}.lock.json"
            before = json.loads(path.read_text())
            self.tfbundle("lock", f"{name}.json", env={"PATH": self.files})
            after = json.loads(path.read_text())
            del before["format"]
            self.assertEqual(before, {key: after[key] for key in before})

    def test_the_lock_builds_the_same_packages_and_variables(self):
        self.result("build", "keys.json", "-o", "new", "--no-bytecode", "--offline")
        self.assertEqual(of_packages(self.bundle), of_packages(self.folder / "new"))
        self.assertIn("LAB_DATA=/data/lab\n", run(self.folder / "new/bin/python").stdout)

    def test_fetched_sources_and_their_tools_are_still_all_that_is_needed(self):
        shutil.rmtree(self.store)
        self.result("fetch", "sources.json", "-o", "again", "--offline", "--from", "fetched")
        self.assertEqual(*(sorted(os.listdir(self.folder / name)) for name in ("fetched", "again")))

    def test_the_packed_version_is_verified_and_followed_by_a_new_one(self):
        packed = self.result("ship", "--list", "site/keys")["current"]
        files = [file["path"] for file in manifest_of(self.folder / "site/keys/current")["files"]]
        said = self.tfbundle("verify", "site/keys/current", status=1)
        named = [path for path in files if re.search(f"(?m) {path}$", said.stdout + said.stderr)]
        self.assertEqual([path for path in files if re.match(released.PACKING, path)], named)
        self.assertNotEqual(packed, self.result("ship", "out", "site")["id"])
        self.assertEqual(packed, self.result("ship", "--list", "site/keys")["previous"])


class Outputs(RecordedCase):
    RECORDING = "outputs"

    def test_each_is_written_again_without_force(self):
        for line in released.OUTPUTS:
            self.assertNotIn("warning", self.tfbundle(*line.split()).stderr)

    def test_but_not_once_it_was_edited(self):
        for line in released.OUTPUTS[:3]:
            path = self.folder / line.split()[-1]
            path.write_text(path.read_text().replace("\n", "\n# mine\n", 1))
            self.assertIn("--force", self.tfbundle(*line.split(), status=1).stderr)


class OutputsOfFormat2(Outputs):
    FORMAT = 2
