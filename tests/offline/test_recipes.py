"""Recipes as people type them."""

import json

from support import packages
from support.case import Case

CLEAN = '{\n  "format": 1,\n  "cuda": "9.0",\n  "pip": ["a==1", "b"]\n}\n'


class Recipes(Case):
    def show(self, text, name="lab.json", **options):
        (self.folder / name).write_bytes(packages.as_bytes(text))
        return json.loads(self.tfbundle("show", name, "--json", **options).stdout)

    def test_harmless_habits_give_the_clean_result(self):
        for text in (
            "\ufeff" + CLEAN,
            CLEAN.replace("\n", "\r\n"),
            CLEAN.replace('"b"]', '"b",],'),
            CLEAN.replace("1,", '1, // a "comment"\n# another\n/* and\none more */'),
        ):
            with self.subTest(text):
                self.assertEqual(self.show(CLEAN), self.show(text))

    def test_mistakes_are_located_and_explained(self):
        for old, new, *words in (
            ('"cuda"', '"cuad"', "lab.json:3:3", "did you mean 'cuda'"),
            ('"cuda"', '"CUDA"', "lab.json:3:3", "did you mean 'cuda'"),
            ('"9.0"', "9.0", "lab.json:3:3", "double quotes"),
            ('"9.0"', '"9.0.176"', "lab.json:3:3", 'such as "11.8"'),
            ('"9.0",', '"9.0"', "lab.json:4:3", "missing comma"),
            ('"9.0"', '"9.0', "lab.json:3:11", "closing quote"),
            ('"cuda": "9.0"', '"pip": []', "lab.json:4:3", "'pip' is repeated"),
            ('"b"', '"--index-url=x"', "lab.json:4:19", "requirements such as"),
            ('"b"', '"b\\u0000c"', "lab.json:4:21", "hex digits"),
            ('"b"', '"b\\nc"', "lab.json:4:19", "control character"),
            ('["a==1", "b"]', '"a"', "lab.json:4:3", "square brackets"),
            ('"format": 1', '"format": 4', "newer tfbundle"),
            ('"format": 1,', "", "'format' is missing"),
            ('"b"', "[" * 99, "nested"),
            (CLEAN, "", "lab.json:1:1"),
        ):
            with self.subTest(new):
                self.assertSays(self.show(CLEAN.replace(old, new), status=1)["error"], *words)

    def test_utf16_is_named(self):
        self.assertIn(
            "save the file as UTF-8", self.show(CLEAN.encode("utf-16"), status=1)["error"]
        )

    def test_a_password_in_an_address_is_refused_and_not_echoed(self):
        file = {
            "name": "a",
            "version": "1",
            "url": "https://u:secret@h.invalid/a",
            "sha256": "0" * 64,
        }
        error = self.show(json.dumps({"format": 1, "files": [file]}), status=1)["error"]
        self.assertIn(".netrc", error)
        self.assertNotIn("secret", error)

    def test_extends_overrides_packages_by_name(self):
        child = {"format": 1, "extends": "tf-1.13-cuda10", "pip": ["NumPy==1.15.4", "pandas"]}
        merged = self.show(json.dumps(child))["recipe"]
        self.assertEqual("10.0", merged["cuda"])
        self.assertEqual(
            ["tensorflow-gpu==1.13.2", "h5py<3", "gast==0.2.2", "NumPy==1.15.4", "pandas"],
            merged["pip"],
        )

    def test_extends_is_relative_to_the_recipe_and_cannot_circle(self):
        (self.files / "base.json").write_text(CLEAN)
        child = '{"format": 1, "extends": "base.json"}'
        self.assertEqual("9.0", self.show(child, "files/child.json")["cuda"])
        self.assertIn("circle", self.show(child, "files/base.json", status=1)["error"])

    def test_a_stale_or_missing_lock_is_refused_with_the_command(self):
        recipe = self.recipe(packages.conda("a", {"share/a": "a"}), pip=["a"])
        recipe.write_text('{ "pip": [ "a" ], "format": 1 } // only the layout differs')
        self.assertTrue(json.loads(self.tfbundle("show", recipe, "--json").stdout)["locked"])
        recipe.write_text('{"format": 1, "pip": ["a", "b"]}')
        self.refuse("stale", "tfbundle lock lab.json")
        recipe.with_suffix(".lock.json").unlink()
        self.refuse("no lock", "tfbundle lock lab.json")

    def test_a_lock_cannot_name_a_file_outside_a_folder(self):
        package = packages.conda("a", {"share/a": "a"})
        lock = self.recipe(package).with_suffix(".lock.json")
        lock.write_text(lock.read_text().replace(package.file, "../" + package.file))
        self.refuse("lab.lock.json:1:", "a file name")
