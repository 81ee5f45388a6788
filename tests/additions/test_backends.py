"""Sources are built by each of the common build backends, and by an old setuptools."""

import shutil

from support import real
from support.additions import AdditionCase
from support.case import manifest_of, needs, run

from additions.test_compilers import MODULE

SYSTEM = '[build-system]\nrequires = {}\nbuild-backend = "{}"\n'
FROM_TAGS = '[project]\nname = "{}"\ndynamic = ["version"]\n'
SCM = SYSTEM.format(["setuptools", "setuptools-scm"], "setuptools.build_meta") + FROM_TAGS
SCM += "[tool.setuptools_scm]\n"
SETTINGS = {
    "hatched": SYSTEM.format(["hatchling", "hatch-vcs"], "hatchling.build")
    + FROM_TAGS.format("hatched")
    + '[tool.hatch.version]\nsource = "vcs"\n'
    + '[tool.hatch.build.hooks.vcs]\nversion-file = "src/hatched/_version.py"\n',
    "flitted": SYSTEM.format(["flit_core"], "flit_core.buildapi")
    + '[project]\nname = "flitted"\nversion = "1.2.3"\ndescription = "d"\n',
    "poetic": SYSTEM.format(["poetry-core"], "poetry.core.masonry.api")
    + '[project]\nname = "poetic"\nversion = "1.2.3"\n',
    "compiled": SCM.format("compiled"),
    "fetched": SCM.format("fetched"),
}
EXTENSION = """from setuptools import Extension, setup
setup(ext_modules=[Extension("compiled._c", ["c.c"], define_macros=[("NAME", "_c")])])
"""
REPORT = """import importlib, importlib.metadata as metadata, importlib.resources as resources
for name in {}:
    size = len((resources.files(name) / "table.dat").read_bytes())
    print(importlib.import_module(name).V, metadata.version(name), size)
import compiled._c, hatched._version
"""


@needs("git")
class Backends(AdditionCase):
    def project(self, name):
        folder = self.folder / name
        package = folder / "src" / name
        package.mkdir(parents=True)
        (folder / "pyproject.toml").write_text(SETTINGS[name])
        (folder / ".gitignore").write_text("*.key\n")
        (package / "__init__.py").write_text("V = 1")
        (package / "table.dat").write_bytes(bytes(5 << 20))
        if name == "compiled":
            (folder / "setup.py").write_text(EXTENSION)
            (folder / "c.c").write_text(MODULE)
        git = ["git", "-C", folder, "-c", "user.name=t", "-c", "user.email=t@t.invalid"]
        for words in (["init"], ["add", "-A"], ["commit", "-m", "all"], ["tag", "v1.2.3"]):
            run(*git, *words)
        (package / ".env").write_text("private")
        # flit takes every file of a package, whatever git ignores.
        if name != "flitted":
            (package / "ignored.key").write_text("private")
        source = {"git": folder.as_uri()} if name == "fetched" else {"folder": name}
        return {"name": name, "version": "0", **source}

    def test_each_gives_its_version_and_its_files_and_runs_from_its_folder(self):
        # The lock has put the archive of the repository there.
        self.env["TFBUNDLE_CACHE"] = real.scratch() / "lock-store"
        self.make(conda=["python=3.11", "pip"], files=list(map(self.project, SETTINGS)))
        paths = [file["path"] for file in manifest_of(self.root)["files"]]
        self.assertEqual([], [path for path in paths if path.endswith((".env", "ignored.key"))])
        for name in SETTINGS:
            (self.folder / name / "src" / name / "__init__.py").write_text("V = 22")
        report = REPORT.format(list(SETTINGS))
        old, new = (f"{value} 1.2.3 {5 << 20}" for value in (1, 22))
        said = self.python(report)
        self.assertEqual(([new] * 4 + [old], ""), (said.stdout.splitlines(), said.stderr))
        (self.folder / "compiled/c.c").write_text(MODULE + "/* edited */")
        [line] = self.python(report).stderr.splitlines()
        self.assertSays(line, "compiled/c.c has changed", "Build again")
        for name in SETTINGS:
            shutil.rmtree(self.folder / name)
        self.assertEqual([old] * 5, self.python(report).stdout.splitlines())


class OldSources(AdditionCase):
    def test_an_archive_is_built_with_the_setuptools_that_read_it(self):
        # demjson needs use_2to3, which the bundle's own setuptools no longer has.
        self.make("--no-smoke", conda=["python=3.9", "pip"], pip=["demjson==2.2.4"])
        self.assertEqual(
            "[1]\n", self.python("import demjson; print(demjson.decode('[1]'))").stdout
        )
