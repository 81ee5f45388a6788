"""A recipe's own files: by URL or by path, with a checksum or pinned by `lock`."""

import json
import shutil

from support import packages
from support.case import Case

FIRST, SECOND = (packages.tarball("a", {"share/a": text}) for text in ("first", "second"))


class OwnFiles(Case):
    def write(self, **where):
        self.server.offer(FIRST)
        where = where or {"url": f"{self.server.url}/files/{FIRST.file}"}
        recipe = {"format": 1, "files": [{"name": "a", "version": "1", **where}]}
        (self.folder / "lab.json").write_text(json.dumps(recipe))

    def lock(self, *arguments, **options):
        return self.tfbundle("lock", "lab.json", *arguments, **options)

    def pinned(self):
        return json.loads((self.folder / "lab.lock.json").read_text())["files"][0]["sha256"]

    def test_an_address_is_pinned_at_the_first_lock_which_says_so(self):
        self.write()
        self.assertSays(self.lock().stderr, f"Pinned {FIRST.file}", FIRST.sha256)
        self.build("--offline")
        self.assertEqual("first", (self.bundle / "share/a").read_text())

    def test_the_pin_holds_until_that_file_is_named(self):
        self.write()
        self.lock()
        self.server.offer(SECOND)
        shutil.rmtree(self.store)
        self.assertNotIn("Pinned", self.lock("--upgrade").stderr)
        self.assertEqual(FIRST.sha256, self.pinned())
        self.refuse("wrong content")
        self.assertIn("other content", self.lock("--upgrade-package", "a").stdout)
        self.assertEqual(SECOND.sha256, self.pinned())

    def test_a_copy_in_a_folder_is_pinned_without_the_network(self):
        self.write()
        self.lock("--from", self.files)
        self.assertEqual((FIRST.sha256, []), (self.pinned(), self.server.requests))
        self.assertTrue((self.files / FIRST.file).exists())

    def test_neither_a_login_page_nor_an_error_is_pinned(self):
        self.write()
        for status, words in ((200, "a web page"), (404, "404")):
            self.server.faults[FIRST.file] = [lambda it, s=status: it.answer(s, b"\n<html>Log in")]
            self.assertSays(self.lock(status=1).stderr, words, "--from DIR")
            self.assertFalse((self.folder / "lab.lock.json").exists())

    def test_build_and_fetch_refuse_a_recipe_that_was_left_unpinned(self):
        self.write()
        self.assertIn("not pinned yet", self.lock("--leave-unpinned").stdout)
        self.refuse("is not pinned", "tfbundle lock lab.json")
        self.tfbundle("fetch", "lab.json", "-o", "carried", status=1)
        self.assertEqual([], self.server.requests)
        self.lock()
        self.build()

    def test_the_two_unpinned_built_in_recipes_are_refused(self):
        for name in ("tf-0.11-cuda8", "swift-0.9-cuda10.2"):
            message = self.tfbundle("build", name, "--offline", status=1).stderr
            self.assertSays(message, f"tfbundle lock {name}\n", f"tfbundle build ./{name}.json")

    def test_a_path_is_relative_to_the_recipe_and_a_change_is_noticed(self):
        self.write(path=f"files/{FIRST.file}")
        (self.folder / "elsewhere").mkdir()
        (self.folder / "elsewhere/child.json").write_text('{"format": 1, "extends": "../lab.json"}')
        self.tfbundle("lock", "elsewhere/child.json")
        self.lock()
        self.assertNotIn(str(self.folder), (self.folder / "lab.lock.json").read_text())
        self.server.offer(SECOND)
        self.refuse("has changed since it was locked")
        self.lock()
        self.build()
        self.assertEqual("second", (self.bundle / "share/a").read_text())

    def test_a_local_file_that_is_gone_comes_from_the_store_or_is_named(self):
        self.write(path=f"files/{FIRST.file}")
        self.lock()
        (self.files / FIRST.file).unlink()
        self.tfbundle("build", "lab.json")
        shutil.rmtree(self.store)
        self.refuse("there is no such file", f"files/{FIRST.file}")

    def test_a_wrong_checksum_and_a_file_with_two_places_are_refused(self):
        self.write(path=f"files/{FIRST.file}", sha256=SECOND.sha256)
        self.assertIn("but the recipe says", self.lock(status=1).stderr)
        self.write(path="a.tar", url="https://h.invalid/a.tar")
        self.assertIn("either a 'url' or a 'path'", self.lock(status=1).stderr)
