"""Users' locks that extend a built-in recipe which has been corrected since."""

import hashlib
import json
import os
import shutil

from support import packages
from support.case import ROOT, Case, needs

RELEASED = ROOT / "tests/released/format-1"
# The digest of each built-in recipe, as the releases of format 1 and 2 had it.
DIGESTS = json.loads((ROOT / "tests/offline/released_digests.json").read_text())


class RevisionCase(Case):
    def show(self, recipe):
        result = self.tfbundle("show", recipe, "--json")
        return json.loads(result.stdout), result.stderr


class OlderFormats(RevisionCase):
    def test_a_lock_of_the_first_release_keeps_its_packages_and_names_the_correction(self):
        for name, words in {
            "on-tf-1.12-cuda9": "+ conda: libgomp",
            "tf-1.6": "+ conda: libgomp",
            "on-tf-1.15-cuda10": "+ pip: nvidia-cuda-nvcc-cu11",
            "on-tf-2.4-cuda11.0": "+ pip: nvidia-cuda-nvcc-cu11",
            "on-tf-2.10-cuda11.2": "- pip: nvidia-cuda-nvcc-cu11==11.7.99",
        }.items():
            with self.subTest(name):
                shown, said = self.show(RELEASED / f"{name}.json")
                stored = json.loads((RELEASED / f"{name}.lock.json").read_text())
                self.assertEqual((True, stored["files"]), (shown["locked"], shown["files"]))
                self.assertSays(said, words, f"tfbundle lock {RELEASED / name}.json")
        self.assertIn("nvidia-cuda-nvcc-cu11==11.7.99", shown["recipe"]["pip"])

    def test_a_change_of_the_users_own_still_makes_it_stale(self):
        for path in RELEASED.glob("on-tf-2.4-*"):
            shutil.copy(path, self.folder)
        recipe = self.folder / "on-tf-2.4-cuda11.0.json"
        recipe.write_text(recipe.read_text().replace("tqdm", "pandas"))
        shown, said = self.show(recipe)
        self.assertIn("stale", shown["lock_problem"])
        self.assertEqual("", said)

    def test_every_released_digest_still_opens_through_a_recipe_of_the_users(self):
        (self.folder / "lab.json").write_text('{"format": 1, "extends": "parent.json"}')
        for number, digests in DIGESTS.items():
            for name, digest in digests.items():
                (self.folder / "parent.json").write_text(json.dumps({"format": 1, "extends": name}))
                lock = {"format": 1, "recipe_sha256": digest, "glibc": "2.17", "files": []}
                (self.folder / "lab.lock.json").write_text(json.dumps(lock))
                shown, _ = self.show("lab.json")
                self.assertEqual(digest, digest_of(shown["recipe"]), (number, name))


def digest_of(recipe):
    text = json.dumps(recipe, separators=(",", ":"), ensure_ascii=False)
    return hashlib.sha256(text.encode()).hexdigest()


@needs("micromamba")
class StoredRecipe(RevisionCase):
    """The lock is made to look as if the built-in recipe had had another text."""

    def setUp(self):
        super().setUp()
        self.path, self.lock_path = self.folder / "lab.json", self.folder / "lab.lock.json"
        (self.folder / "own.tar.gz").write_bytes(packages.tarball("own", {"share/own": ""}).data)
        self.keys = {
            "format": 2,
            "extends": "packing",
            "files": [{"name": "own", "version": "1", "path": "own.tar.gz"}],
            "variables": {"LAB_TOKEN": "hunter2"},
        }
        self.write()
        for spec in self.show("packing")[0]["recipe"]["conda"]:
            name, _, version = spec.partition("=")
            program = {"squashfuse": "squashfuse_ll"}.get(name, "unsquashfs")
            files = {f"bin/{program}": "#!/bin/sh\n"}
            self.server.offer(packages.conda(name, files, version or "1.0"))
        self.env["PATH"] = self.search_path(os.environ["PATH"])
        self.tfbundle("lock", "lab.json")
        lock = json.loads(self.lock_path.read_text())
        lock["recipe"]["summary"] = "An earlier text"
        lock["recipe_sha256"] = digest_of({**lock["recipe"], "variables": self.keys["variables"]})
        self.lock_path.write_text(json.dumps(lock))

    def write(self, **keys):
        self.path.write_text(json.dumps({**self.keys, **keys}))

    def test_the_lock_builds_its_own_recipe_until_lock_takes_the_correction(self):
        before = self.lock_path.read_text()
        self.write(headers=["zlib"])
        self.assertSays(self.build().stderr, "- summary: An earlier text", "tfbundle lock lab.json")
        built = json.loads((self.bundle / "share/tfbundle/recipe.json").read_text())
        self.assertEqual(
            ("An earlier text", ["zlib"], self.keys["variables"]),
            (built["summary"], built["headers"], built["variables"]),
        )
        self.assertTrue((self.bundle / "share/own").exists())
        self.assertEqual(before, self.lock_path.read_text())
        self.tfbundle("lock", "lab.json")
        self.assertEqual("", self.show("lab.json")[1])

    def test_any_change_of_the_users_own_makes_it_stale(self):
        for keys in ({"pip": ["tqdm"]}, {"files": []}, {"variables": {"LAB_TOKEN": "other"}}):
            self.write(**keys)
            self.assertIn("stale", self.show("lab.json")[0]["lock_problem"], keys)
