"""An index means what it means to the tool whose file names it, and PyPI never stands in for a
project's own package."""

import json
import os

from support.case import run
from support.packages import wheel
from support.server import Server

from offline.test_uv_projects import HEAD, PACKAGE, UvCase

POETRY = "[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\n"


class IndexCase(UvCase):
    """The own index has an old alpha and the real fast. PyPI has a stranger's newer fast."""

    def setUp(self):
        super().setUp()
        (self.folder / "own").mkdir()
        self.own = Server(self.folder / "own")
        self.addCleanup(self.own.stop)
        self.url = f"{self.own.url}/simple"
        for package in (wheel("alpha", {}, "1.5"), wheel("fast", {}), wheel("private", {})):
            self.own.offer(package)
        self.offer(wheel("fast", {}, "9"), wheel("top", {}, requires=["fast"]))

    def origins(self, files, *arguments):
        """Each wheel's version, with a star if it comes from the own index."""
        self.write(files)
        found = self.plan("--force", *arguments)
        for path in (*(self.project / name for name in files), *self.folder.glob("paper-*")):
            path.unlink()
        wheels = [file for file in found.values() if file["kind"] == "wheel"]
        return {
            one["name"]: one["version"] + "*" * (one.get("index") == self.url) for one in wheels
        }

    def uv_project(self, needs, explicit=True):
        return (
            f"{HEAD}dependencies = {needs}\n"
            f'[[tool.uv.index]]\nname = "own"\nurl = "{self.url}"\n'
            f"explicit = {json.dumps(explicit)}\n"
            '[tool.uv.sources]\nfast = {index = "own"}\n'
        )


class Meanings(IndexCase):
    def test_pip_takes_the_newest_of_all_or_replaces_pypi(self):
        lines = f"-url {self.url}\nalpha\nprivate\n"
        found = self.origins({"requirements.txt": "--extra-index" + lines})
        self.assertEqual({"alpha": "2.0", "private": "1.0*"}, found)
        found = self.origins({"requirements.txt": "--index" + lines})
        self.assertEqual({"alpha": "1.5*", "private": "1.0*"}, found)
        self.write({"requirements.txt": f"-i {self.url}\nbeta"})
        self.assertIn("takes PyPI's place. If it is only a mirror", self.plan(status=1))
        mirrors = json.dumps({"mirrors": {self.url: f"{self.server.url}/simple"}})
        self.write({"home/.config/tfbundle/config.json": mirrors}, self.folder)
        self.assertEqual({"beta": "2.0"}, self.pins())

    def test_uv_takes_the_first_index_and_an_explicit_one_only_by_name(self):
        needs = ["alpha", "fast", "top"]
        found = self.origins({"pyproject.toml": self.uv_project(needs)})
        self.assertEqual({"alpha": "2.0", "fast": "1.0*", "top": "1.0"}, found)
        found = self.origins({"pyproject.toml": self.uv_project(needs, explicit=False)})
        self.assertEqual({"alpha": "1.5*", "fast": "1.0*", "top": "1.0"}, found)
        self.uv_lock(self.uv_project(needs))
        self.assertEqual({"alpha": "2.0", "fast": "1.0*", "top": "1.0"}, self.origins({}))

    def test_poetry_goes_by_priority(self):
        source = f'[[tool.poetry.source]]\nname = "own"\nurl = "{self.url}"\npriority = '
        for priority, private, alpha in (
            ("primary", '"*"', "1.5*"),
            ("supplemental", '"*"', "2.0"),
            ("explicit", '{source = "own"}', "2.0"),
        ):
            text = f'{POETRY}alpha = "*"\nprivate = {private}\n{source}"{priority}"\n'
            found = self.origins({"pyproject.toml": text})
            self.assertEqual({"alpha": alpha, "private": "1.0*"}, found, priority)

    def test_pipenv_takes_the_source_that_a_package_names(self):
        urls = {"pypi": f"{self.server.url}/simple", "own": self.url}
        text = "".join(f'[[source]]\nname = "{name}"\nurl = "{urls[name]}"\n' for name in urls)
        text += '[packages]\nalpha = "*"\nfast = {version = "*", index = "own"}\n'
        self.assertEqual({"alpha": "2.0", "fast": "1.0*"}, self.origins({"Pipfile": text}))

    def test_the_sites_extra_index_is_searched_and_its_login_is_not_stored(self):
        self.env["PATH"] = os.environ["PATH"]
        self.env["PIP_EXTRA_INDEX_URL"] = self.url.replace("://", "://me:hunter2@")
        files = self.lock(conda=["python"], pip=["alpha", "private"])
        self.assertEqual((None, self.url), (files["alpha"].get("index"), files["private"]["index"]))
        self.assertNotIn("hunter2", (self.folder / "lab.lock.json").read_text())
        self.own.requests.clear()
        self.tfbundle("fetch", "lab.json", "-o", "got", "--cache", "another")
        self.assertEqual({True}, {"Authorization" in sent for _, sent in self.own.requests})

    def test_only_pypi_and_the_sites_mirror_are_taken_for_pypi(self):
        code = "from pip._internal.models.index import PyPI; print(PyPI.simple_url)"
        pypi = run("python3", "-c", code, env=self.env).stdout.strip()
        feeds = ["https://h.invalid/packages/pypi/simple", "https://pypi.lab.invalid/simple"]
        urls = (*feeds, pypi, f"{self.server.url}/simple/")
        self.write(
            {"requirements.txt": "alpha" + "".join(f"\n--extra-index-url {u}" for u in urls)}
        )
        self.assertEqual(feeds, self.draft(env={"PATH": os.environ["PATH"]})["indexes"])


class OwnPackages(IndexCase):
    def test_a_source_holds_for_a_package_that_only_another_requires(self):
        keys = {"conda": ["python"], "sources": {"Fast": self.url}}
        self.assertIn('put it under "pip"', self.lock(pip=["top"], status=1, **keys))
        self.assertEqual({"fast": "1.0", "top": "1.0"}, self.versions(pip=["top", "fast"], **keys))
        keys["pip"] = ["fast"]
        self.assertEqual({"fast": "1.0"}, self.versions(overrides=["fast>0"], **keys))
        self.assertIn("its source is", self.lock(overrides=["fast>2"], status=1, **keys))

    def test_a_lock_ties_each_package_to_its_index(self):
        entry = '[[package]]\nname = "{}"\nversion = "1.0"\n'.format
        lock = entry("top") + '[package.dependencies]\nfast = "*"\n' + entry("fast")
        lock += f'[package.source]\ntype = "legacy"\nurl = "{self.url}"\n'
        self.offer(wheel("fast", {"stranger.py": ""}))
        found = self.origins({"pyproject.toml": POETRY + 'top = "*"\n', "poetry.lock": lock})
        self.assertEqual({"fast": "1.0*", "top": "1.0"}, found)

    def test_poetry_2_adds_sources_to_the_projects_requirements(self):
        text = (
            f'{HEAD}dependencies = ["fast", "lib[x]"]\n{POETRY}fast = {{source = "own"}}\n'
            'lib = {git = "https://h.invalid/lib.git"}\n[tool.poetry.group.train.dependencies]\n'
            'alpha = "*"\n[tool.poetry.group.docs]\noptional = true\ndependencies = {beta = "*"}\n'
            f'[[tool.poetry.source]]\nname = "own"\nurl = "{self.url}"\npriority = "explicit"\n'
        )
        self.write({"pyproject.toml": text})
        found = self.draft()
        self.assertEqual({"fast": self.url}, found["sources"])
        [lib] = found["files"]
        self.assertEqual(("https://h.invalid/lib.git", ["x"]), (lib["git"], lib["extras"]))
        self.assertEqual(["fast", "alpha", "setuptools<81"], found["pip"])
        self.assertIn("beta", self.draft("--group", "docs")["pip"])

    def test_a_file_that_is_gone_is_not_replaced_unless_conda_built_it(self):
        built = "alpha @ file:///croot/alpha_1644875935023/work\n"
        self.write({"requirements.txt": built + "fast @ file:///gone/fast\n"})
        self.assertIn("fast is the project's own", self.plan(status=1))
        mine = wheel("fast", {}, "0.5")
        self.write({mine.file: mine.data}, self.folder)
        self.assertEqual({"alpha": "2.0", "fast": "0.5"}, self.pins("--with", f"./{mine.file}"))

    def test_a_package_of_another_channel_is_not_replaced(self):
        for text in ("dependencies: [lab::fast]", "channels: [lab]\ndependencies: [fast]"):
            self.write({"environment.yml": text})
            self.assertIn("fast", self.plan(status=1))
        self.assertEqual({"fast": "9"}, self.pins("--with", "fast"))

    def test_a_hash_is_checked(self):
        good = wheel("checked", {})
        self.offer(good)
        digest, wrong = good.lock_entry()["sha256"], "--hash=sha256:" + "0" * 64
        self.write({"requirements.txt": f"checked==1.0 \\\n  {wrong}\n"})
        self.assertSays(self.plan(status=1), "requirements.txt:1: no --hash matches", digest)
        self.assertEqual([], list(self.folder.glob("paper-*")))
        self.write({"requirements.txt": f"checked==1.0 {wrong} --hash=sha256:{digest}\n"})
        self.assertEqual({"checked": "1.0"}, self.pins())
        url = f"{self.server.url}/files/{good.file}"
        self.write({"requirements.txt": f"{url} --hash=sha256:{digest}\nalpha {wrong}"})
        self.assertEqual(digest, self.draft()["files"][0]["sha256"])
        self.assertIn("requirements.txt:2: --hash is not checked", self.said.stderr)

    def test_a_repositorys_marker_holds_and_localhost_is_this_host(self):
        tool = self.folder / "tool"
        self.write({"pyproject.toml": PACKAGE.format("tool", [])}, tool)
        self.commit(tool)
        line = f"tool @ git+file://localhost{tool} ; python_version < '3.9'\nalpha"
        self.write({"requirements.txt": line})
        self.assertEqual({"alpha": "2.0"}, self.pins("--python", "3.12"))
        self.assertEqual({"alpha": "2.0", "tool": "1"}, self.pins("--python", "3.8"))


class OtherFiles(UvCase):
    def test_a_named_pipe_is_refused(self):
        for name in ("requirements.txt", "environment.yml", "uv.lock", "Pipfile"):
            os.mkfifo(self.project / name)
            self.assertRegex(self.draft(status=1), f"paper/{name}.* regular file")
            (self.project / name).unlink()

    def test_an_environments_variables_reach_the_recipe_but_for_secrets(self):
        lines = ("THREADS: 4", "HF_TOKEN: abc", "my_api_key: abc", "DB: https://me:abc@h.invalid/")
        text = "dependencies: [python]\nvariables:" + "".join(f"\n  {line}" for line in lines)
        self.write({"environment.yml": text})
        self.assertEqual({"THREADS": "4"}, self.draft()["variables"])
        self.assertSays(self.said.stderr, "HF_TOKEN: recipes are shared", "DB: recipes")
        self.assertNotIn("abc", self.said.stderr)
