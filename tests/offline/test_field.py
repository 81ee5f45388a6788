"""Failures that users of other installers have reported, and that no other test plays."""

import json
import time

from support import packages
from support.case import Case, manifest_of
from support.packages import Package, conda, library, wheel, zip_bytes


class Reports(Case):
    def test_a_fresh_install_does_not_look_old_to_a_purger(self):
        self.recipe(
            packages.python_double(), wheel("a", {"a.py": ""}), packages.tarball("t", {"t": ""})
        )
        self.build()
        self.tfbundle("ship", self.bundle, "project")
        paths = [*self.bundle.rglob("*"), *(self.folder / "project").rglob("*")]
        self.assertGreater(min(path.lstat().st_mtime for path in paths), time.time() - 86400)

    def test_a_later_release_on_the_index_changes_no_rebuild(self):
        self.recipe(packages.python_double(), wheel("a", {"a.py": "good"}))
        self.build()
        first = manifest_of(self.bundle)
        self.server.offer(wheel("a", {"a.py": "breaking"}, "2.0"))
        self.build("--force", "--cache", "empty")
        self.assertEqual(first, manifest_of(self.bundle))

    def test_a_dist_info_that_is_spelt_otherwise_than_its_wheel(self):
        info = {
            "WHEEL": "Wheel-Version: 1.0\n",
            "METADATA": "Name: foo.bar\n",
            "RECORD": "a.py,sha256=wrong,1\n",
        }
        files = {f"foo.bar-1.dist-info/{name}": text for name, text in info.items()}
        data = zip_bytes({**files, "a.py": "", "unlisted.py": ""})
        self.recipe(
            packages.python_double(),
            Package("wheel", "foo-bar", "1", "Foo_Bar-1-py3-none-any.whl", data),
        )
        self.build()
        record = next(self.bundle.rglob("RECORD")).read_text()
        self.assertIn("unlisted.py,sha256=", record)
        self.assertNotIn("wrong", record)

    def test_a_library_that_newer_glibcs_refuse_is_named(self):
        files = {
            f"lib/lib{flag}.so": library(f"lib{flag}.so", flags=(f"-Wl,-z,{flag}",))
            for flag in ("execstack", "noexecstack")
        }
        self.recipe(conda("a", files))
        log = self.build().stderr
        self.assertIn("'lib/libexecstack.so' asks for an executable stack", log)
        self.assertNotIn("noexecstack", log)


class Config(Case):
    def sources(self, text, **options):
        (self.files / "tfbundle").mkdir(exist_ok=True)
        (self.files / "tfbundle/config.json").write_bytes(text.encode())
        env = {"XDG_CONFIG_HOME": self.files, "TFBUNDLE_PYPI_URL": None}
        return json.loads(self.tfbundle("sources", "--json", env=env, **options).stdout)

    def test_habits_are_harmless_and_mistakes_are_located(self):
        clean = '{\n  "pypi_url": "http://127.0.0.1:9/simple"\n}\n'
        for text in (
            "\ufeff" + clean,
            clean.replace("\n", "\r\n"),
            clean.replace('"\n', '", // mirror\n'),
        ):
            self.assertEqual(self.sources(clean), self.sources(text))
        for old, new, *words in (
            ("pypi_url", "PyPI_URL", "config.json:2:3", "did you mean 'pypi_url'"),
            ("pypi_url", "pypi-url", "config.json:2:3", "did you mean 'pypi_url'"),
            ("http://", "", "config.json:2:3", "https://"),
            ("{", '{"pypi_url": "file:///a",', "config.json:2:3", "repeated"),
        ):
            self.assertSays(self.sources(clean.replace(old, new), status=1)["error"], *words)
