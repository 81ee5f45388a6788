"""From a project's directory to a lock, with the real solvers against the loopback server."""

import json
import os

from support import packages
from support.case import run
from support.machine import MACHINE
from support.packages import conda, wheel

from offline.test_lock import LockCase

PYPROJECT = """[project]
name = "Paper"
version = "1.2"
requires-python = ">=3.8"
dependencies = ["alpha<2"]
[project.optional-dependencies]
plots = ["beta"]
"""


class ProjectCase(LockCase):
    def setUp(self):
        super().setUp()
        self.project = self.folder / "paper"
        self.project.mkdir()
        self.env["GIT_CONFIG_GLOBAL"] = self.folder / "gitconfig"
        self.env["GIT_ALLOW_PROTOCOL"] = "file"
        self.offer(*(packages.python_double(version) for version in ("3.8.9", "3.12.1")))
        self.offer(conda("libstdcxx", {"share/l": ""}), conda("tzdata", {"share/t": ""}))
        for name in ("alpha", "beta", "setuptools", "wheel"):
            self.offer(*(wheel(name, {f"{name}.py": ""}, version) for version in ("1.0", "2.0")))

    def write(self, files, folder=None):
        for name, text in files.items():
            path = (folder or self.project) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(packages.as_bytes(text))

    def git(self, folder, *arguments, day="2020-06-30"):
        env = {**self.env, "GIT_COMMITTER_DATE": f"{day}T12:00:00Z"}
        command = ["git", "-C", folder, "-c", "user.name=t", "-c", "user.email=t@t.invalid"]
        return run(*command, *arguments, env=env).stdout.strip()

    def commit(self, folder, **options):
        self.git(folder, "init", "-q")
        self.git(folder, "add", "-A")
        self.git(folder, "commit", "-qm", "all", **options)
        return self.git(folder, "rev-parse", "HEAD")

    def plan(self, *arguments, status=0, source="paper"):
        """The lock's files by name, or what a failure said."""
        options = ["--lock-only", "--no-framework", *arguments]
        self.said = self.tfbundle("build", source, *options, status=status)
        if status:
            return self.said.stderr
        self.locked = json.loads((self.folder / "paper-bundle.lock.json").read_text())
        return {file["name"]: file for file in self.locked["files"]}

    def draft(self, *arguments, status=0, **options):
        """The recipe that `new --offline` writes, or what a failure said."""
        if not any(option in arguments for option in ("--torch", "--like")):
            arguments += ("--no-framework",)
        command = ("new", "lab", "--force", "--offline", "-r", "paper", *arguments)
        self.said = self.tfbundle(*command, status=status, **options)
        return self.said.stderr if status else json.loads((self.folder / "lab.json").read_text())

    def pins(self, *arguments, **options):
        files = self.plan(*arguments, **options)
        plumbing = ("python", "pip", "libstdcxx", "tzdata", "setuptools", "wheel")
        return {name: files[name]["version"] for name in files if name not in plumbing}


class Formats(ProjectCase):
    def test_each_kind_of_file_gives_its_requirements(self):
        poetry = '[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\nalpha = "^1.0"\n'
        pipenv = json.dumps({"default": {"alpha": {"version": "==1.0"}}})
        for name, text, line in (
            ("requirements.txt", "alpha<2", "alpha<2"),
            ("environment.yml", "dependencies:\n- pip:\n  - alpha<2\n", "alpha<2"),
            ("pyproject.toml", poetry, "alpha>=1.0,<2"),
            ("setup.cfg", "[options]\ninstall_requires =\n  alpha<2\n", "alpha<2"),
            ("Pipfile", '[packages]\nalpha = "<2"\n', "alpha<2"),
            ("Pipfile.lock", pipenv, "alpha==1.0"),
            ("uv.lock", self.uv_entry("alpha"), "alpha==1.0"),
            ("poetry.lock", '[[package]]\nname = "alpha"\nversion = "1.0"\n', "alpha==1.0"),
            ("pylock.toml", '[[packages]]\nname = "alpha"\nversion = "1.0"\n', "alpha==1.0"),
        ):
            with self.subTest(name):
                self.write({name: "\ufeff" + text.replace("\n", "\r\n")})
                found = self.draft()
                (self.project / name).unlink()
                self.assertEqual([line], found["pip"])
                self.assertEqual({"format", "summary", "conda", "pip"}, set(found) - {"platform"})

    def uv_entry(self, name):
        source = f'{{registry = "{self.server.url}/simple"}}'
        return f'[[package]]\nname = "{name}"\nversion = "1.0"\nsource = {source}\n'

    def test_a_lock_that_uv_refuses_still_keeps_its_versions(self):
        self.write({"pyproject.toml": PYPROJECT, "uv.lock": self.uv_entry("beta")})
        self.assertEqual({"alpha": "1.0"}, self.pins())
        self.assertIn("run 'uv lock'", self.said.stderr)
        self.assertEqual({"alpha": "1.0", "beta": "1.0"}, self.pins("--extra", "plots"))
        self.assertIn("it has plots", self.plan("--extra", "plot", status=2))

    def test_setup_py_is_announced_and_runs_in_a_copy(self):
        script = "import torch, setuptools\nopen('litter', 'w')\n"
        self.write({"setup.py": script + "setuptools.setup(name='p', install_requires=['beta'])"})
        self.assertEqual({"beta": "2.0", "p": "0"}, self.pins())
        self.assertIn("Running paper/setup.py", self.said.stderr)
        self.assertEqual(["setup.py"], os.listdir(self.project))

    def test_an_unreadable_file_is_located_and_nothing_is_written(self):
        for name, text, words in (
            ("pyproject.toml", "[project]\nname = paper\n", "paper/pyproject.toml:2"),
            ("setup.cfg", "[options]\n\nalpha\n", "paper/setup.cfg:3"),
            ("Pipfile.lock", '{\n"default": }', "paper/Pipfile.lock:2"),
            ("pyproject.toml", "x = " + "[" * 5000 + "]" * 5000, "limit of 100 levels"),
            ("pyproject.toml", "a." * 5000 + "b = 1", "limit of 100 levels"),
            ("README.md", "", "no file that names a package"),
        ):
            self.write({name: text})
            self.assertIn(words, self.plan(status=1))
            (self.project / name).unlink()
            self.assertEqual([], list(self.folder.glob("paper-*")))


class SecondRuns(ProjectCase):
    def test_it_keeps_the_recipe_and_the_options_and_follows_changes(self):
        self.write({"pyproject.toml": PYPROJECT, "paper.py": ""})
        first = self.plan("--extra", "plots")
        self.server.requests.clear()
        self.assertEqual(first, self.plan())
        self.assertEqual([], self.server.requests)
        self.write({"paper.py": "changed = True"})
        self.assertEqual(first, self.plan("--offline"))
        self.assertEqual(("paper", 3), (first["paper"]["folder"], self.locked["format"]))
        self.assertEqual(["alpha<2", "beta", "python >=3.8"], first["paper"]["requires"])
        self.write({"pyproject.toml": PYPROJECT.replace("alpha<2", "alpha>1")})
        self.assertEqual({"alpha": "2.0", "beta": "2.0", "paper": "1.2"}, self.pins())

    def test_an_edited_recipe_is_used_and_is_never_lost(self):
        self.write({"requirements.txt": "alpha"})
        self.plan()
        recipe = self.folder / "paper-bundle.json"
        recipe.write_text(recipe.read_text().replace('"alpha"', '"alpha", "beta"'))
        self.assertIn("beta", self.pins())
        self.write({"requirements.txt": "alpha<2"})
        self.plan()
        [kept] = self.folder.glob("paper-bundle.json.*")
        self.assertIn('"beta"', kept.read_text())

    def test_what_add_and_remove_do_outlasts_a_change_of_the_project(self):
        self.offer(wheel("gamma", {"gamma.py": ""}), conda("tool", {"share/tool": ""}))
        self.write({"requirements.txt": "alpha\ngamma"})
        self.plan()
        said = self.tfbundle("add", "paper-bundle.json", "beta").stdout
        self.assertIn("tfbundle build paper/ -o paper-bundle\n", said)
        self.tfbundle("add", "paper-bundle.json", "--conda", "tool")
        self.tfbundle("remove", "paper-bundle.json", "gamma")
        self.write({"requirements.txt": "alpha<2\ngamma"})
        self.assertEqual({"alpha": "1.0", "beta": "2.0", "tool": "1.0"}, self.pins())
        self.assertIn(
            "paper/requirements.txt:1: alpha<2", self.tfbundle("why", "paper/", "alpha").stdout
        )
        self.tfbundle("remove", "paper-bundle.json", "beta")
        self.write({"requirements.txt": "alpha"})
        self.assertEqual({"alpha": "1.0", "tool": "1.0"}, self.pins())
        self.assertEqual([], list(self.folder.glob("paper-bundle.json.*")))
        self.assertIn("alpha 1.0", self.tfbundle("show", "paper/").stdout)
        said = self.tfbundle("add", "paper/requirements.txt", "beta", status=1).stderr
        self.assertIn("tfbundle init", said)

    def test_a_bundle_is_built_again_only_when_the_project_has_changed(self):
        self.write({"requirements.txt": "alpha"})
        command = ("build", "paper", "--no-framework", "--no-bytecode")
        self.tfbundle(*command)
        self.assertIn("is up to date", self.tfbundle(*command).stdout)
        [module] = self.folder.glob("paper-bundle/lib/*/*/alpha.py")
        module.unlink()
        self.assertIn("has lost or changed files", self.tfbundle(*command).stderr)
        self.assertTrue(module.exists())
        self.write({"requirements.txt": "alpha\nbeta"})
        self.tfbundle(*command)
        self.assertEqual(1, len(list(self.folder.glob("paper-bundle/lib/*/*/beta.py"))))
        self.assertIn("never edited", self.tfbundle("lock", "paper-bundle/", status=1).stderr)
        self.assertIn("never edited", self.tfbundle("add", "paper-bundle/", "x", status=1).stderr)
        self.assertIn("Nothing", self.tfbundle("diff", "paper-bundle/", "paper-bundle.json").stdout)

    def test_a_recipe_of_the_folders_name_wins_and_another_file_is_spared(self):
        self.write({"requirements.txt": "alpha"})
        self.write({"paper.json": '{"format": 1}', "paper-bundle.json": "mine"}, self.folder)
        said = self.tfbundle("build", "paper", status=1).stderr
        self.assertSays(said, "has no lock", "builds the recipe paper.json", "write paper/")
        self.assertIn("was not made from a project", self.plan(source="paper/", status=1))

    def test_another_project_of_the_same_name_takes_over_nothing(self):
        self.write({"requirements.txt": "alpha"})
        self.write({"other/paper/requirements.txt": "alpha\nbeta"}, self.folder)
        first = self.plan("--override", "alpha==1.0")
        self.assertIn(
            f"belongs to the project in '{self.project}'", self.plan(source="other/paper", status=1)
        )
        self.assertEqual(first, self.plan())
        self.assertEqual(
            {"alpha": "2.0", "beta": "2.0"}, self.pins("--force", source="other/paper")
        )
        [recipe], [lock] = (self.folder.glob(f"paper-bundle{end}.json.*") for end in ("", ".lock"))
        self.assertIn("alpha==1.0", recipe.read_text())
        self.assertIn(first["alpha"]["sha256"], lock.read_text())

    def test_a_project_that_has_moved_keeps_the_bundle_that_is_named(self):
        self.write({"requirements.txt": "alpha"})
        self.plan("--override", "alpha==1.0")
        self.project.rename(self.folder / "renamed")
        self.assertEqual({"alpha": "1.0"}, self.pins("-o", "paper-bundle", source="renamed"))
        self.write({"paper/requirements.txt": "beta"}, self.folder)
        self.assertIn("renamed", self.plan(status=1))

    def test_the_named_gpu_goes_into_the_recipe_and_needs_no_new_lock(self):
        self.write({"requirements.txt": "alpha"})
        self.assertEqual(self.plan(), self.plan("--gpu", "8.0", "--offline"))
        self.assertSays((self.folder / "paper-bundle.json").read_text(), '"format": 3', '"8.0"')

    def test_a_lock_follows_what_a_folder_requires_and_what_builds_it(self):
        self.write({"pyproject.toml": PYPROJECT, "paper.py": ""})
        files = [{"name": "paper", "version": "1.2", "folder": "paper"}]
        self.lock(conda=["python"], files=files)
        lock = self.folder / "lab.lock.json"
        tools = '[build-system]\nrequires = ["beta"]\n'
        for name, text, moves in (
            ("paper.py", "EDITED = True", False),
            ("pyproject.toml", PYPROJECT + "[tool.ruff]\nline-length = 9\n", False),
            ("pyproject.toml", PYPROJECT.replace("<2", ">1"), True),
            ("pyproject.toml", PYPROJECT.replace("<2", ">1") + tools, True),
        ):
            before = lock.read_text()
            self.write({name: text})
            self.tfbundle("lock", "lab.json")
            self.assertEqual(moves, before != lock.read_text(), text)
        self.assertSays(lock.read_text(), "alpha-2.0", "beta-2.0")


class Sources(ProjectCase):
    def test_a_repository_is_whole_and_has_the_version_of_its_tags(self):
        tool = self.folder / "tool"
        settings = '[project]\nname = "tool"\ndynamic = ["version"]\n'
        self.write({"pyproject.toml": settings, "a.log": "", "w.dat": bytes(33 << 20)}, tool)
        self.write({"requirements.txt": f"tool @ git+{tool.as_uri()}"})
        commit = self.commit(tool)
        self.assertEqual(f"0.1.dev1+g{commit[:9]}", self.plan()["tool"]["version"])
        for tag, later, version in (("v1.2.9", 0, "1.2.9"), ("tool-2.0.9", 2, "2.0.10.dev2+g")):
            self.write({"tag": tag}, tool)
            self.commit(tool)
            self.git(tool, "tag", tag)
            for number in range(later):
                self.write({"later": str(number)}, tool)
                version = version.partition("+g")[0] + "+g" + self.commit(tool)[:9]
            self.tfbundle("lock", "paper-bundle.json", "-P", "tool")
            self.assertEqual(version, self.plan()["tool"]["version"])
        self.tfbundle("fetch", "paper-bundle.json", "-o", "got", "--cache", "another")
        self.assertSays(
            run("tar", "tf", self.folder / "got/tool-source.tar").stdout, "a.log", "w.dat"
        )

    def test_a_repository_is_pinned_by_commit_with_its_submodules(self):
        tool, part = self.folder / "tool", self.folder / "part"
        self.write({"inner.py": ""}, part)
        self.commit(part)
        self.write({"pyproject.toml": PYPROJECT.replace("Paper", "tool")}, tool)
        self.commit(tool)
        self.git(tool, "submodule", "add", part.as_uri(), "part")
        first = self.commit(tool)
        self.write({"requirements.txt": f"-e git+{tool.as_uri()}#egg=tool"})
        found = self.plan()
        self.assertEqual((first, "1.0"), (found["tool"]["commit"], found["alpha"]["version"]))
        self.write({"later.py": ""}, tool)
        second = self.commit(tool)
        self.tfbundle("fetch", "paper-bundle.json", "-o", "got", "--cache", "another")
        listing = run("tar", "tf", self.folder / "got/tool-source.tar").stdout
        self.assertEqual((True, False), ("part/inner.py" in listing, "later.py" in listing))
        self.assertEqual(first, self.plan()["tool"]["commit"])
        moved = self.tfbundle("lock", "paper-bundle.json", "-P", "tool").stdout
        self.assertIn(second[:12], moved)

    def test_each_package_comes_from_the_index_that_the_lock_names(self):
        special, linked = wheel("alpha", {}, "2.0+x1"), wheel("gamma", {})
        page = f'<a href="{special.file}">{special.file}</a>'
        self.write(
            {"alpha/index.html": page, f"alpha/{special.file}": special.data}, self.store / "i"
        )
        self.write({linked.file: linked.data}, self.folder / "wheels")
        mirrors = {"mirrors": {"https://far.invalid/cu": (self.store / "i").as_uri()}}
        self.write({"home/.config/tfbundle/config.json": json.dumps(mirrors)}, self.folder)
        lines = "--extra-index-url https://far.invalid/cu\nalpha\nbeta\ngamma -f ../wheels\n"
        self.write({"requirements.txt": lines})
        found = self.plan()
        self.assertEqual("https://far.invalid/cu", found["alpha"]["index"])
        self.assertEqual((self.folder / "wheels").as_uri(), found["gamma"]["links"])
        self.assertEqual(None, found["beta"].get("index"))
        self.tfbundle("fetch", "paper-bundle.json", "-o", "got", "--cache", "another")
        self.assertEqual(special.data, (self.folder / "got" / special.file).read_bytes())


class Solving(ProjectCase):
    def test_an_old_commit_dates_the_packages_and_a_late_one_takes_its_earliest(self):
        late = [wheel("late", {}, version) for version in "123"]
        self.offer(*late)
        self.server.json_index = True
        self.server.days = {"alpha-2": "2021-01-01", "late-1": "2021-02-01"}
        self.server.days.update({"late-2": "2022-01-01", "late-3": "2023-01-01"})
        self.write({"requirements.txt": "alpha\nlate>1"})
        self.commit(self.project)
        self.assertEqual({"alpha": "1.0", "late": "2"}, self.pins())
        self.assertSays(self.said.stderr, "as of 2020-06-30", "late 2 is from 2022-01-01")
        today = self.pins("--as-of", "2024-01-01", "--python", "3.8")
        self.assertEqual({"alpha": "2.0", "late": "3"}, today)

    def test_the_newest_release_is_taken_as_source_unless_it_needs_a_compiler(self):
        for name, tag in (
            ("pure", "py3-none-any"),
            ("fast", f"cp312-cp312-manylinux2014_{MACHINE}"),
        ):
            metadata = f"Metadata-Version: 2.2\nName: {name}\nVersion: 2.0\n"
            self.offer(
                wheel(name, {}, tag=tag), packages.sdist(name, {"PKG-INFO": metadata}, "2.0")
            )
        self.write({"requirements.txt": "pure\nfast"})
        self.assertEqual({"pure": "2.0", "fast": "1.0"}, self.pins())
        self.assertIn("fast is 1.0, because 2.0 has no wheel", self.said.stderr)

    def test_a_limit_that_a_release_does_not_state_holds_unless_it_cannot(self):
        self.offer(wheel("openmm", {}, "8.2.0", requires=["OpenMM-CUDA-12"]))
        self.offer(*(wheel("openmm-cuda-12", {}, one) for one in ("8.2.1", "8.3.1")))
        for lines, plugin, words in (
            (["openmm"], "8.2.1", "is 8.2.1, because openmm 8.2.0 needs"),
            (["openmm", "openmm-cuda-12>8.3"], "8.3.1", "warning: openmm 8.2.0 needs"),
        ):
            found = self.versions("--upgrade", conda=["python"], pip=lines)
            self.assertEqual(plugin, found["openmm-cuda-12"])
            self.assertIn(words, self.said.stderr)

    def test_a_library_that_a_wheel_loads_is_added_if_it_can_be(self):
        self.offer(wheel("soundfile", {}), wheel("pyzbar", {}), conda("libsndfile", {}))
        self.offer(conda("zbar", {}, depends=["python <2"]))
        files = self.lock(conda=["python"], pip=["soundfile", "pyzbar"])
        self.assertEqual((True, False), ("libsndfile" in files, "zbar" in files))
        self.assertIn("libsndfile is added, because soundfile 1.0 needs it", self.said.stderr)
        self.assertIn("warning: pyzbar 1.0 needs conda's zbar, which cannot", self.said.stderr)
        files = self.lock(conda=["python"], pip=["soundfile"], omit={"libsndfile": "the site's"})
        self.assertNotIn("libsndfile", files)
        self.assertNotIn("libsndfile", self.said.stderr)

    def test_no_module_is_installed_under_two_names(self):
        self.offer(wheel("opencv-python", {}), wheel("opencv-python-headless", {}))
        self.offer(conda("libglib", {}))
        self.offer(wheel("top", {}, requires=["opencv-python", "msgpack"]), wheel("msgpack", {}))
        self.offer(conda("msgpack-python", {}, depends=["python"]))
        self.write({"environment.yml": "dependencies: [{pip: [top]}]"})
        self.plan()
        self.assertEqual(["opencv-python"], self.locked["replaced"])
        files = self.lock(conda=["python", "msgpack-python"], pip=["top"])
        self.assertEqual([], [name for name in ("opencv-python", "msgpack") if name in files])
        self.assertLessEqual({"opencv-python-headless", "libglib"}, set(files))

    def test_two_wheels_may_share_a_stray_file(self):
        stray = ("tests/__init__.py", "README.md", "a.libs/include/swig/headers.i")
        self.offer(*(wheel(name, dict.fromkeys(stray, name)) for name in "ab"))
        self.write({"requirements.txt": "a\nb"})
        self.tfbundle("build", "paper", "--no-framework", "--no-bytecode")
        [kept] = self.folder.glob("paper-bundle/lib/*/*/tests/__init__.py")
        self.assertEqual("b", kept.read_text())
        self.tfbundle("verify", "paper-bundle")

    def test_rotten_pins_are_mended_aloud(self):
        self.offer(conda("jpg", {}, "9e"), wheel("elsewhere", {}))
        text = "dependencies:\n- jpg=9b\n- elsewhere\n- pip:\n  - alpha==1.0rc1\n"
        self.write({"environment.yml": text})
        self.assertEqual({"alpha": "1.0", "jpg": "9e", "elsewhere": "1.0"}, self.pins())
        self.assertSays(self.said.stderr, "jpg=9b loses", "alpha==1.0rc1 becomes 1.0", "from PyPI")

    def test_python_and_glibc_follow_the_wheels_unless_they_are_given(self):
        self.offer(wheel("old", {}, tag=f"cp38-cp38-manylinux_2_28_{MACHINE}"))
        self.write({"requirements.txt": "old==1.0"})
        self.assertEqual(
            ("3.8.9", "2.28"), (self.plan()["python"]["version"], self.locked["glibc"])
        )
        self.assertIn("--glibc 2.28", self.plan("--glibc", "2.17", "--python", "3.8", status=1))

    def test_a_conflict_names_both_lines_and_the_option_that_settles_it(self):
        self.offer(wheel("top", {}, requires=["alpha>=2"]))
        self.write({"requirements.txt": "alpha==1.0\nbeta\ntop==1.0\n"})
        error = self.plan(status=1)
        self.assertSays(error, "requirements.txt:1: alpha==1.0", "requirements.txt:3: top==1.0")
        self.assertSays(error, "--override", "alpha>=2")
        self.assertNotIn(":2:", error)
        self.assertEqual([], list(self.folder.glob("paper-*")))
        self.assertEqual("1.0", self.pins("--override", "alpha==1.0")["alpha"])
        self.assertEqual("2.0", self.pins("--override", "alpha>=2")["alpha"])


class DailyWork(ProjectCase):
    RECIPE = """// Ours.
{
  "format": 1,
  "conda": ["python"], /* [ */
  "pip": [
    "alpha<2" // Two breaks "x", we think.
  ]
}
"""

    def test_add_and_remove_keep_comments_and_write_only_what_solves(self):
        path = self.folder / "lab.json"
        path.write_text(self.RECIPE)
        self.tfbundle("add", "lab.json", "beta")
        self.assertIn('"alpha<2", // Two breaks "x", we think.\n    "beta"\n', path.read_text())
        os.link(self.folder / "lab.lock.json", self.folder / "before.lock.json")
        self.assertIn("- beta 2.0", self.tfbundle("remove", "lab.json", "Beta").stdout)
        self.assertEqual(self.RECIPE, path.read_text())
        self.assertIn("unchanged", self.tfbundle("add", "lab.json", "nonesuch", status=1).stderr)
        self.assertIn("'alpha'?", self.tfbundle("remove", "lab.json", "alpah", status=1).stderr)
        self.assertEqual(self.RECIPE, path.read_text())
        found = json.loads(self.tfbundle("diff", "lab.json", "before.lock.json", "--json").stdout)
        self.assertEqual([{"name": "beta", "kind": "wheel", "to": "2.0"}], found["changes"])
        self.tfbundle("add", "lab.json", "--override", "alpha==2.0", "--no-lock")
        self.assertSays(path.read_text(), '"format": 1', '"overrides": ["alpha==2.0"]', "/* [ */")

    def test_a_frozen_bundle_is_not_mistaken_for_the_recipe_beside_it(self):
        self.write({"requirements.txt": "alpha"})
        self.tfbundle("build", "paper", "-o", "built", "--no-framework", "--no-bytecode")
        self.assertTrue((self.folder / "built.json").exists())
        self.tfbundle("new", "lab", "--offline", "-r", "built")
        found = json.loads((self.folder / "lab.json").read_text())
        self.assertEqual("built/share/tfbundle/recipe.json", found["extends"])

    def test_a_conda_environment_and_a_venv_are_frozen(self):
        site = "lib/python3.8/site-packages"
        files = {f"{site}/alpha-1.0.dist-info/METADATA": "Name: Alpha\nVersion: 1.0\n"}
        for marker, wanted in (
            ("pyvenv.cfg", []),
            ("conda-meta/my-tool-3.1-h1_0.json", ["my-tool=3.1"]),
        ):
            self.write({**files, marker: ""})
            self.tfbundle("new", "lab", "--force", "--offline", "--no-framework", "-r", "paper")
            found = json.loads((self.folder / "lab.json").read_text())
            self.assertEqual(["alpha==1.0"], found["pip"])
            self.assertEqual(["python=3.8", "pip", "libstdcxx", "tzdata", *wanted], found["conda"])
