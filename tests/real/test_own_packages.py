"""A real Python and the real solvers against the loopback server: the user's own packages."""

import json
import os
import shutil

from support import real
from support.case import ROOT, needs, run
from support.packages import sdist, wheel

from real.test_python import SETUP, PythonCase

PKG_INFO = "Metadata-Version: 2.2\nName: p\nVersion: 1.0\n"


class SolvableCase(PythonCase):
    def solvable(self, *offered):
        """A locked recipe whose conda packages the server also lists, as one Python."""
        self.recipe(*offered, conda=["python"], pip=[package.name for package in offered])
        files = [
            file
            for file in real.shown(self.folder / "lab.json")["files"]
            if file["kind"] == "conda"
        ]
        for file in files:
            build = file["file"].removesuffix(".conda").removesuffix(".tar.bz2").rsplit("-", 1)[1]
            others = [other["name"] for other in files if other is not file]
            is_project = file["name"] in ("pip", "setuptools", "wheel")
            depends = others if file["name"] == "python" else ["python"] * is_project
            record = {**file, "build": build, "build_number": 0, "depends": depends}
            self.server.records[file["file"]] = record
        self.env.update(PATH=os.environ["PATH"], PYENV_ROOT=os.environ.get("PYENV_ROOT"))


class OwnPackages(SolvableCase):
    @needs("uv", "micromamba")
    def test_a_source_that_does_not_declare_its_tools_is_read_with_stand_ins(self):
        script = "import absent_tool\nfrom setuptools import setup\n"
        script += "setup(name='p', version='1.0', install_requires=['q'], "
        script += "cmdclass=absent_tool.all())"
        self.solvable()
        # Source archives are read with a setuptools before 58, so the channel lists its own as one.
        (setuptools,) = (r for r in self.server.records.values() if r["name"] == "setuptools")
        setuptools["version"] = "57.0"
        self.server.offer(sdist("p", {"setup.py": script}))
        self.server.offer(wheel("q", {"q.py": ""}))
        self.assertRegex(self.tfbundle("add", "lab.json", "p").stdout, r"\+ q\b")

    @needs("uv", "micromamba")
    def test_a_local_pure_source_archive_brings_its_requirements(self):
        files = {
            "setup.py": SETUP.format("", ""),
            "p.py": "import q",
            "PKG-INFO": PKG_INFO + "Requires-Dist: q\n",
        }
        source = sdist("p", files)
        (self.folder / source.file).write_bytes(source.data)
        self.solvable()
        self.server.offer(wheel("q", {"q.py": ""}))
        self.build("--with", source.file)
        run(self.bundle / "bin/python", "-c", "import p")

    def test_a_folder_with_only_a_setup_cfg_is_installed(self):
        folder = self.folder / "p"
        folder.mkdir()
        (folder / "setup.cfg").write_text(
            "[metadata]\nname=p\nversion=1.0\n[options]\npy_modules=p\n"
        )
        (folder / "p.py").write_text("V = 5")
        self.solvable()
        files = [{"name": "p", "version": "1.0", "folder": "p"}]
        recipe = {"format": 2, "conda": ["python", "pip"], "files": files}
        (self.folder / "lab.json").write_text(json.dumps(recipe))
        self.tfbundle("lock", "lab.json")
        self.build()
        said = run(self.bundle / "bin/python", "-c", "import p; print(p.V)").stdout
        self.assertEqual("5\n", said)
        self.assertFalse((folder / "pyproject.toml").exists())

    def test_a_host_with_no_solver_and_no_python_gets_pinned_ones(self):
        for name in ("micromamba", "uv"):
            recipe = ROOT / f"recipes/tools/{name}.json"
            real.download(recipe)
            for file in real.shown(recipe)["files"]:
                (self.files / file["file"]).symlink_to(real.DOWNLOADS / file["file"])
        self.solvable()
        self.server.offer(wheel("q", {"q.py": ""}))
        (self.folder / "lab.json").write_text('{"format": 1, "conda": ["python"], "pip": ["q"]}')
        self.env["PATH"] = self.folder / "empty"
        said = self.tfbundle("lock", "lab.json")
        self.assertSays(said.stderr, "Fetching a pinned micromamba", "Fetching a pinned uv")
        self.assertIn("+ q 1.0", said.stdout)
        self.assertNotIn("Fetching", self.tfbundle("lock", "lab.json", "--upgrade").stderr)
        # As a scratch purger would.
        next(self.store.glob("solver/*/uv-*/libexec/uv")).unlink()
        self.assertIn("Fetching a pinned uv", self.tfbundle("lock", "lab.json", "--upgrade").stderr)


class Overlay(PythonCase):
    def setUp(self):
        super().setUp()
        self.recipe(
            wheel("numpy", {"numpy/__init__.py": "V = 1"}),
            wheel("tensorflow-gpu", {"tensorflow/__init__.py": ""}),
            wheel("six", {"six.py": "V = 1"}),
            conda=["python=3.6"],
        )
        self.build()
        run("chmod", "-R", "a-w", self.bundle)
        self.addCleanup(run, "chmod", "-R", "u+w", self.bundle)
        self.own = self.folder / "home of mine/env"
        self.own.parent.mkdir()
        self.own.parent.chmod(0o777)
        self.user = real.NOBODY if os.getuid() == 0 else {}
        # The checkout may lie where that user cannot reach it.
        run("cp", real.TFBUNDLE, self.folder)
        run(self.folder / "tfbundle", "overlay", self.bundle, self.own, **self.user)
        for package in (
            wheel("numpy", {"numpy/__init__.py": "V = 2"}, "2.0"),
            wheel("tensorflow", {"tensorflow/__init__.py": ""}),
            wheel("six", {"six.py": "V = 2"}, "2.0"),
            wheel("greedy", {}, requires=["numpy>=2"]),
            wheel("addon", {}, requires=["tensorflow"]),
            wheel(
                "tool", {"tool.py": "main = print"}, entry_points="[console_scripts]\nt = tool:main"
            ),
        ):
            self.server.offer(package)

    def pip(self, *words, root=None, **options):
        env = {"PIP_INDEX_URL": self.server.url + "/simple", "PIP_CONSTRAINT": "/dev/null"}
        return run((root or self.own) / "bin/pip", *words, env=env, **self.user, **options)

    def value(self, module, **options):
        return run(self.own / "bin/python", "-c", f"import {module}; print({module}.V)", **options)

    def test_another_user_installs_and_upgrades_over_a_read_only_bundle(self):
        self.pip("install", "--upgrade", "tool", "six", "numpy")
        run(self.own / "bin/t")
        self.assertEqual(["2\n", "1\n"], [self.value(name).stdout for name in ("six", "numpy")])
        self.pip("uninstall", "-y", "six")
        self.assertEqual("1\n", self.value("six").stdout)
        self.tfbundle("verify", self.bundle)

    @needs("uv")
    def test_uv_sees_the_bundles_packages_and_the_overlay_can_be_frozen(self):
        own = self.folder / "plain"
        self.tfbundle("overlay", self.bundle, own)
        self.server.offer(wheel("modest", {"modest.py": "import six"}, requires=["numpy", "six"]))
        uv = [own / "bin/tfbundle-run", shutil.which("uv"), "pip", "install", "--no-cache"]
        uv += ["--no-config", "--index-url", self.server.url + "/simple"]
        self.assertIn("Installed 1 package", run(*uv, "modest").stderr)
        self.assertIn("numpy", run(*uv, "greedy", status=1).stderr)
        self.tfbundle("new", "frozen", "-r", own, "--no-framework", "--offline")
        frozen = real.shown(self.folder / "frozen.json")["recipe"]["pip"]
        self.assertEqual(["modest==1.0"], frozen)

    def test_pip_refuses_to_replace_numpy_or_the_framework(self):
        for name in ("numpy==2.0", "greedy", "addon"):
            self.assertIn("protected.txt", self.pip("install", name, status=1).stderr)
        self.assertEqual([], json.loads(self.pip("list", "--local", "--format=json").stdout))

    def test_a_copy_that_got_past_pip_is_refused_until_the_user_allows_it(self):
        self.pip("install", "--target", self.own / "lib/python3.6/site-packages", "numpy")
        self.assertIn("pip uninstall numpy", self.value("numpy", status=1).stderr)
        protected = self.own / "protected.txt"
        protected.write_text(protected.read_text().replace("numpy==1.0\n", ""))
        self.assertEqual("2\n", self.value("numpy").stdout)

    def test_the_bundles_own_pip_points_here_but_still_installs_elsewhere(self):
        for words in (
            ["install", "tool"],
            ["install", "--user", "tool"],
            ["uninstall", "-y", "six"],
        ):
            said = self.pip(*words, root=self.bundle, status=1).stderr
            self.assertIn(f"tfbundle overlay {self.bundle} DIR", said)
        self.pip("install", "--target", self.own / "elsewhere", "tool", root=self.bundle)
        self.assertTrue((self.own / "elsewhere/tool.py").exists())
