"""Projects of uv, with locks that the real uv writes against the loopback server."""

import shutil
import sys

from support.case import run
from support.machine import MACHINE, OTHER_MACHINE
from support.packages import wheel

from offline.test_projects import ProjectCase

HEAD = '[project]\nname = "paper"\nversion = "1"\nrequires-python = ">=3.9"\n'
PACKAGE = (
    '[project]\nname = "{}"\nversion = "1"\ndependencies = {}\n[build-system]\nrequires = []\n'
)


class UvCase(ProjectCase):
    def uv_lock(self, text):
        self.write({"pyproject.toml": text})
        index = f"--default-index={self.server.url}/simple"
        options = ("--no-config", "--no-cache", "--no-python-downloads", f"-p{sys.executable}")
        run("uv", "lock", index, *options, cwd=self.project, env=self.env)

    def without_uv(self):
        programs = self.folder / "programs"
        programs.mkdir()
        (programs / "python3").symlink_to(sys.executable)
        (programs / "git").symlink_to(shutil.which("git"))
        return {"PATH": programs}


class Locks(UvCase):
    def test_only_the_selected_parts_are_installed_with_or_without_uv(self):
        loose = wheel("loose", {})
        self.offer(loose, wheel("gamma", {}), wheel("delta", {}))
        self.uv_lock(
            HEAD + 'dependencies = ["alpha"]\n[project.optional-dependencies]\n'
            f'web = ["loose @ {self.server.url}/files/{loose.file}"]\n'
            '[dependency-groups]\ndev = ["beta"]\ntrain = ["gamma"]\ndocs = ["delta"]\n'
            '[tool.uv]\ndefault-groups = ["dev", "train"]\n'
        )
        self.offer(wheel("alpha", {}, "3.0"))
        for env in ({}, self.without_uv()):
            found = self.draft(env=env)
            self.assertEqual(["alpha", "gamma"], found["pip"])
            self.assertEqual(["alpha==2.0", "gamma==1.0"], found["constraints"])
            self.assertEqual(set(), {"files", "indexes", "sources"} & set(found))
            self.assertSays(self.said.stderr, "train is installed too", "would add dev or docs")
            self.assertNotRegex(self.said.stderr, "warning: (?!not checked)")
        wanted = {"alpha": "2.0", "beta": "2.0", "gamma": "1.0", "loose": "1.0"}
        self.assertEqual(wanted, self.pins("--group", "dev", "--extra", "web"))
        self.assertEqual(wanted, self.pins())
        self.assertIn("it has dev, train, docs", self.draft("--group", "test", status=2))

    def test_conflicting_extras_each_get_their_own_version(self):
        self.uv_lock(
            HEAD + '[project.optional-dependencies]\na = ["alpha<2"]\nb = ["alpha>=2"]\n'
            '[tool.uv]\nconflicts = [[{extra = "a"}, {extra = "b"}]]\n'
        )
        self.assertEqual(["alpha==1.0"], self.draft("--extra", "a")["constraints"])
        self.assertEqual(["alpha==2.0"], self.draft("--extra", "b")["constraints"])
        self.assertNotIn("constraints", self.draft("--extra", "a", env=self.without_uv()))
        self.assertIn("alpha is not pinned", self.said.stderr)

    def test_overrides_replace_and_drop_what_packages_require(self):
        self.offer(wheel("old", {}, requires=["alpha<2", "beta"]))
        self.uv_lock(
            HEAD + 'dependencies = ["old", "alpha"]\n[tool.uv]\n'
            """override-dependencies = ["alpha>=2", "beta; sys_platform == 'never'"]\n"""
        )
        self.offer(wheel("alpha", {}, "3.0"))
        self.assertEqual({"old": "1.0", "alpha": "2.0"}, self.pins())
        self.assertEqual({"old": "1.0", "alpha": "1.0"}, self.pins("--override", "alpha==1.0"))

    def test_a_repository_keeps_its_locked_commit(self):
        tool = self.folder / "tool"
        self.write({"pyproject.toml": PACKAGE.format("tool", [])}, tool)
        first = self.commit(tool)
        source = f'[tool.uv.sources]\ntool = {{git = "{tool.as_uri()}"}}\n'
        self.uv_lock(HEAD + 'dependencies = ["tool"]\n' + source)
        self.write({"later.py": ""}, tool)
        self.commit(tool)
        self.assertEqual([first], [file["revision"] for file in self.draft()["files"]])
        self.assertNotIn("Left out", self.said.stderr)


class Pasted(UvCase):
    def test_what_a_web_page_leaves_in_toml_is_named(self):
        for text, cause in (
            (f"```toml\n{HEAD}```", "1:1: Invalid statement, at a Markdown fence"),
            (HEAD + "dependencies =\xa0[]", "at a no-break space"),
        ):
            self.write({"pyproject.toml": text})
            self.assertIn(cause, self.draft(status=1))


class Workspaces(UvCase):
    ROOT = '[tool.uv.workspace]\nmembers = ["libs/*"]\n[tool.uv.sources]\n' + "".join(
        f"{name} = {{workspace = true}}\n" for name in ("core", "base")
    )

    def setUp(self):
        super().setUp()
        self.offer(wheel("core", {}, "9"), wheel("base", {}, "9"))
        for name, needs in (("core", ["base"]), ("base", ["alpha"]), ("spare", ["beta"])):
            self.write({f"libs/{name}/pyproject.toml": PACKAGE.format(name, needs)})

    def folders(self, *arguments):
        return {file["name"]: file["folder"] for file in self.draft(*arguments)["files"]}

    def test_members_come_from_their_directories_with_and_without_a_lock(self):
        text = HEAD + 'dependencies = ["core"]\n' + self.ROOT
        wanted = {name: f"paper/libs/{name}" for name in ("core", "base")}
        self.write({"pyproject.toml": text})
        self.assertEqual(wanted, self.folders())
        self.uv_lock(text)
        self.offer(wheel("alpha", {}, "3.0"))
        self.assertEqual(wanted, self.folders())
        self.assertEqual({"core": "1", "base": "1", "alpha": "2.0"}, self.pins())
        member = self.pins("-o", "paper-bundle", "--force", source="paper/libs/core")
        self.assertEqual({"core": "1", "base": "1", "alpha": "2.0"}, member)

    def test_a_root_that_is_no_project_stands_for_all_members(self):
        self.uv_lock(self.ROOT)
        self.assertEqual({"core", "base", "spare"}, set(self.folders()))

    def test_a_member_that_is_missing_does_not_come_from_pypi(self):
        self.write({"pyproject.toml": HEAD + 'dependencies = ["core"]\n' + self.ROOT})
        shutil.rmtree(self.project / "libs/core")
        self.assertIn("core is the project's own", self.plan(status=1))


class Sources(UvCase):
    def test_markers_choose_among_sources(self):
        markers = {
            "other": f"platform_machine == '{OTHER_MACHINE}'",
            "old": f"platform_machine == '{MACHINE}' and python_version < '3.10'",
            "new": f"platform_machine == '{MACHINE}' and python_version >= '3.10'",
        }
        urls = {key: f"https://h.invalid/{key}/fast-1-py3-none-any.whl" for key in markers}
        choices = ",".join(f'{{url = "{urls[key]}", marker = "{markers[key]}"}}' for key in urls)
        self.write(
            {
                "pyproject.toml": HEAD + 'dependencies = ["fast", "other"]\n[tool.uv.sources]\n'
                f"fast = [{choices}]\n"
                """other = {index = "win", marker = "platform_system == 'Windows'"}\n"""
                '[[tool.uv.index]]\nname = "win"\nurl = "https://h.invalid/w"\nexplicit = true\n'
            }
        )
        for python, key in (("3.9", "old"), ("3.12", "new")):
            found = self.draft("--python", python)
            self.assertEqual([urls[key]], [file["url"] for file in found["files"]])
            self.assertEqual(set(), {"indexes", "sources"} & set(found))

    def test_pytorchs_index_chooses_the_build_until_an_option_does(self):
        index = "https://h.invalid/whl/cu118"
        self.write(
            {
                "pyproject.toml": HEAD + 'dependencies = ["torch==2.4.1"]\n'
                '[tool.uv.sources]\ntorch = {index = "gpu"}\ntriton = {index = "gpu"}\n'
                f'[[tool.uv.index]]\nname = "gpu"\nurl = "{index}"\nexplicit = true\n'
            }
        )
        found = self.draft("--torch", "2.4.1")
        self.assertEqual(("11.8", {"torch": index}), (found["cuda"], found["sources"]))
        self.assertNotIn("indexes", found)
        self.assertNotIn("sources", self.draft("--torch", "2.8"))
