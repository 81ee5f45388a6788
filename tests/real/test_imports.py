"""A real Python tries a project's imports in the build, and a failure names its cure."""

import shlex

from support.case import needs, run
from support.packages import conda, wheel

from real.test_own_packages import SolvableCase

RELEASES = ("0.1", "1.0", "1.1", "1.2", "2.0", "2.1", "2.2", "2.3")


@needs("uv", "micromamba")
class Imports(SolvableCase):
    def setUp(self):
        super().setUp()
        self.solvable()
        for name in ("libstdcxx", "tzdata"):
            if all(record["name"] != name for record in self.server.records.values()):
                self.server.offer(conda(name, {}))
        self.project = self.folder / "paper"
        self.project.mkdir()

    def make(self, code, *arguments, status=0, **modules):
        for name, text in modules.items():
            self.server.offer(wheel(name, {f"{name}/__init__.py": text}))
        (self.project / "requirements.txt").write_text("\n".join(modules))
        (self.project / "train.py").write_text(f"{code}\nopen('{self.folder}/ran', 'w')")
        options = ("-o", self.bundle, "--python", "3.6", "--no-bytecode", *arguments)
        said = self.tfbundle("build", "paper", *options, status=status).stderr
        self.assertFalse((self.folder / "ran").exists())
        self.assertEqual(status == 0, self.bundle.exists())
        return said

    def test_a_failure_names_the_newest_release_that_cures_it(self):
        for version in RELEASES:
            code = {"0": "raise OSError", "1": "old_call = 1", "2": ""}[version[0]]
            self.server.offer(wheel("hub", {"hub.py": code}, version))
        (self.project / "README.md").write_text("`pip install hub`")
        arguments = ("import hub, painter",)
        modules = {"painter": "from hub import old_call"}
        said = self.make(*arguments, status=1, **modules)
        self.assertSays(said, "import painter", "old_call", "hub 2.3 is at fault", "works with 1.2")
        self.make(
            *arguments, *shlex.split(said.split("works with 1.2: ")[1].splitlines()[0]), **modules
        )

    def test_a_package_that_is_too_old_is_cured_by_a_later_release(self):
        for version in RELEASES:
            self.server.offer(wheel("hub", {"hub.py": "new = 1" * (version >= "2.1")}, version))
        said = self.make("from hub import new", "--with", "hub==1.0", status=1, a="")
        self.assertIn("works with 2.1: --override hub==2.1", said)

    def test_a_missing_name_a_crash_and_an_undeclared_import_each_stop_the_build(self):
        code = "from a import gone\nimport b, c, d"
        said = self.make(
            code,
            status=1,
            a="",
            b="import os; os.abort()",
            c="import yaml",
            d="raise OSError('ffmpeg not found')",
        )
        self.assertSays(said, "cannot import name 'gone'", "a 1.0 is at fault", "status -6")
        self.assertSays(said, "c 1.0 imports yaml", "--with pyyaml", "--conda ffmpeg", "--no-smoke")
        self.make(code, "--no-smoke", a="", b="", c="", d="")

    def test_what_the_build_cannot_judge_is_reported_and_checked_on_the_node(self):
        said = self.make(
            "import a, b, kernels, online, unknown, writer",
            a="import sys; sys.taken = 1",
            b="import sys; assert not hasattr(sys, 'taken')",
            kernels="import os\n"
            "if not os.getenv('GPU'): raise RuntimeError('Found no NVIDIA driver')",
            online="import socket\ntry: socket.getaddrinfo('', 'no-such-service')\n"
            "except OSError: raise SystemExit('no model')",
            writer="open(__path__[0] + '/cache', 'w')",
        )
        self.assertSays(
            said,
            "kernels is unchecked",
            "because it needs the network",
            "warning: the project imports unknown",
        )
        self.tfbundle("verify", self.bundle)
        self.assertEqual([], list(self.bundle.rglob("writer/cache")))
        check = (self.bundle / "bin/python", self.bundle / "share/tfbundle/check_imports.py")
        self.assertIn("failed: import kernels", run(*check, status=1).stdout)
        run(*check, env={"GPU": "1"})
