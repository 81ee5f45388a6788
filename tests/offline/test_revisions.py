"""Users' locks that extend a built-in recipe which has been corrected since."""

import json
import re
import shutil

from support.case import ROOT, Case

RELEASED = ROOT / "tests/released/format-1"
REVISIONS = ROOT / "recipes/revisions"
# The digest of each built-in recipe, in each revision of them all. The last is today's.
DIGESTS = json.loads((ROOT / "tests/offline/released_digests.json").read_text())


def digests_in(folder, suffix):
    return {
        path.name.removesuffix(suffix): json.loads(path.read_text())["recipe_sha256"]
        for path in folder.glob(f"*{suffix}")
    }


class Revisions(Case):
    def show(self, recipe):
        result = self.tfbundle("show", recipe, "--json")
        return json.loads(result.stdout), result.stderr.splitlines()

    def test_a_lock_of_the_first_release_keeps_its_packages_and_names_the_correction(self):
        for name, words in {
            "on-tf-1.12-cuda9": "tf-1.12-cuda9 now names libgomp",
            "tf-1.6": "tf-1.8-cuda9 now names libgomp",
            "on-tf-1.15-cuda10": "now has a ptxas",
            "on-tf-2.4-cuda11.0": "compute capability 8.9",
            "on-tf-2.10-cuda11.2": "compute capability 8.9",
        }.items():
            with self.subTest(name):
                shown, (line,) = self.show(RELEASED / f"{name}.json")
                stored = json.loads((RELEASED / f"{name}.lock.json").read_text())
                self.assertEqual((True, stored["files"]), (shown["locked"], shown["files"]))
                self.assertSays(line, words, f"tfbundle lock {RELEASED / name}.json")
        self.assertIn("nvidia-cuda-nvcc-cu11==11.7.99", shown["recipe"]["pip"])

    def test_a_change_of_the_users_own_still_makes_it_stale(self):
        for path in RELEASED.glob("on-tf-2.4-*"):
            shutil.copy(path, self.folder)
        recipe = self.folder / "on-tf-2.4-cuda11.0.json"
        recipe.write_text(recipe.read_text().replace("tqdm", "pandas"))
        shown, lines = self.show(recipe)
        self.assertIn("stale", shown["lock_problem"])
        self.assertEqual([], lines)

    def test_every_released_digest_still_opens_through_a_recipe_of_the_users(self):
        (self.folder / "lab.json").write_text('{"format": 1, "extends": "parent.json"}')
        for revision, digests in DIGESTS.items():
            for name, digest in digests.items():
                (self.folder / "parent.json").write_text(json.dumps({"format": 1, "extends": name}))
                lock = {"format": 1, "recipe_sha256": digest, "glibc": "2.17", "files": []}
                (self.folder / "lab.lock.json").write_text(json.dumps(lock))
                shown, lines = self.show("lab.json")
                self.assertNotIn("stale", shown.get("lock_problem", ""), (revision, name))
                self.assertEqual(digest != DIGESTS[max(DIGESTS)][name], bool(lines), name)

    def test_no_recipe_changes_without_a_revision(self):
        self.assertEqual(DIGESTS[max(DIGESTS)], digests_in(ROOT / "recipes", ".lock.json"))
        text = re.sub(r"(?m)^//.*", "", (REVISIONS / "corrections.json").read_text())
        for row in json.loads(text):
            before, after = (DIGESTS[str(row["revision"] + step)] for step in (0, 1))
            changed = {name: digest for name, digest in before.items() if digest != after[name]}
            self.assertEqual(changed, digests_in(REVISIONS, f"@{row['revision']}.lock.json"))
            self.assertEqual(set(changed), set(row["corrections"]))
