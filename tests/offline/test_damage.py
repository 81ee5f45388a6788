"""--link, the store and verify --repair."""

import json
import os
import shutil

from support import packages
from support.packages import Program
from support.shipping import LARGE, ShippingCase, tree_of


def edit_in_secret(path):
    """Keeps the size, the mode and the time."""
    before, data = path.stat(), path.read_bytes()
    path.chmod(0o644)
    with path.open("r+b") as file:
        file.write(bytes([data[0] ^ 1]))
    path.chmod(before.st_mode)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


class Linking(ShippingCase):
    def setUp(self):
        super().setUp()
        more = {
            "lib/liba.so": packages.library("liba.so", flags=("-Wl,-rpath,$ORIGIN:/away",)),
            "lib/python3.9/encodings/__init__.py": "\nimport codecs\n",
            "share/ptxas": "edited after it was installed",
            "bin/.data-post-link.sh": Program(""),
            "include/a.h": "",
        }
        self.plain = self.version(more=more, modules=["six"], headers=["include/*"])
        self.first = self.folder / "first"
        self.tfbundle("build", "lab.json", "-o", self.first, "--no-bytecode", "--link")

    def test_a_second_build_needs_no_archive_and_equals_a_plain_one(self):
        shutil.rmtree(self.store / "downloads")
        found = json.loads(self.build("--link", "--offline", "--json").stdout)
        self.assertEqual(1, found["left_out_files"])
        for bundle in (self.first, self.bundle):
            self.assertEqual(tree_of(self.plain), tree_of(bundle))
        for name in ("share/large", "lib/liba.so"):
            self.assertTrue((self.bundle / name).samefile(self.first / name))
            self.assertEqual(0, (self.bundle / name).stat().st_mode & 0o222)
        self.assertEqual(1, (self.plain / "share/large").stat().st_nlink)
        shutil.rmtree(self.store)
        self.tfbundle("verify", self.bundle)

    def test_other_choices_get_other_trees(self):
        self.build("--link", "--dev")
        self.assertTrue((self.bundle / "include/a.h").exists())

    def test_an_edit_or_a_purge_never_reaches_the_next_bundle(self):
        def kept(pattern):
            return list(self.store.glob(f"trees/*/{pattern}"))

        for damage in (
            lambda: edit_in_secret(self.first / "share/large"),
            lambda: [path.unlink() for path in kept("0")],
            lambda: [edit_in_secret(path) for path in kept("index")],
            lambda: [edit_in_secret(path) for path in kept("libraries")],
            lambda: [
                path.unlink() for path in kept("index") + list(self.store.glob("downloads/*"))
            ],
        ):
            damage()
            self.assertIn("edited or purged", self.build("--link", "--force").stderr)
            self.assertEqual(tree_of(self.plain), tree_of(self.bundle))
        (self.bundle / "share/large").chmod(0o777)
        self.build("--link", "--force")
        self.assertEqual(tree_of(self.plain), tree_of(self.bundle))

    def test_info_and_prune_touch_only_the_stores_own_files(self):
        (self.store / "downloads/thesis.pdf").write_text("mine")
        found = json.loads(self.tfbundle("cache", "info", "--json").stdout)
        self.assertEqual((4, 4), (found["downloads"]["count"], found["trees"]["count"]))
        old = next(self.store.glob("downloads/" + "?" * 64))
        os.utime(old, (0, 0))
        self.assertRegex(
            self.tfbundle("cache", "prune", "--older-than", 30).stdout,
            r"downloads +1 .*\n(.*\n)*.*trees +0",
        )
        self.tfbundle("cache", "prune")
        self.assertEqual(["downloads/thesis.pdf"], list(tree_of(self.store)))
        self.tfbundle("verify", self.first)
        self.assertIn("did you mean 'prune'", self.tfbundle("cache", "purne", status=2).stderr)


class Repair(ShippingCase):
    def repair(self, bundle, *arguments, **options):
        return self.tfbundle("verify", bundle, "--repair", *arguments, **options)

    def test_every_kind_of_damage_is_undone_by_rename_and_nothing_is_lost(self):
        bundle = self.version(more={"share/deep/er/file": "x", "share/moved/file": "y"})
        wanted, untouched = tree_of(bundle), (bundle / "share/word").stat().st_ino
        share = bundle / "share"
        edit_in_secret(share / "large")
        (share / "tool").chmod(0o644)
        shutil.rmtree(share / "deep")
        (share / "link").unlink()
        (share / "seven").unlink()
        (share / "seven").mkdir()
        (share / "seven/notes").write_text("mine")
        (share / "moved").rename(self.files / "moved")
        (share / "moved").symlink_to(self.files / "moved")
        shutil.rmtree(self.store)
        with (share / "large").open("rb") as held:
            found = json.loads(self.repair(bundle, "--json").stdout)
            self.assertNotEqual(LARGE, held.read())
        self.assertEqual(wanted, tree_of(bundle))
        self.assertEqual(6, len(found["restored"]))
        self.assertEqual(untouched, (share / "word").stat().st_ino)
        self.assertEqual(
            "mine", (self.folder / found["moved_to"] / "share/seven/notes").read_text()
        )
        self.assertEqual(["file"], os.listdir(self.files / "moved"))

    def test_a_shipped_version_stays_read_only(self):
        self.tfbundle("ship", self.version(), "project")
        current = self.folder / "project/lab/current"
        edit_in_secret(current / "share/tool")
        self.assertIn("restored: share/tool", self.repair(current).stdout)
        self.assertEqual(0o555, (current / "share/tool").stat().st_mode & 0o777)

    def test_a_lost_lock_is_taken_from_the_original_recipe(self):
        bundle = self.version()
        (bundle / "share/tfbundle/recipe.lock.json").unlink()
        for name in ("lab.json", "lab.lock.json"):
            (self.folder / name).rename(self.files / name)
        self.assertIn("--recipe", self.repair(bundle, status=1).stderr)
        self.assertIn(
            "not built from", self.repair(bundle, "--recipe", "jax-0.12-cuda12.9", status=1).stderr
        )
        self.repair(bundle, "--recipe", "files/lab.json")

    def test_a_file_that_comes_out_otherwise_is_not_put_in(self):
        bundle = self.version()
        manifest = bundle / "share/tfbundle/manifest.json"
        manifest.write_text(
            manifest.read_text().replace(tree_of(bundle)["bin/activate"][1], "0" * 64)
        )
        (bundle / "share/word").unlink()
        result = self.repair(bundle, status=1)
        self.assertEqual("restored: share/word\nchanged: bin/activate\n", result.stdout)
        self.assertIn("another tfbundle built it", result.stderr)
