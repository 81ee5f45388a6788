"""The index of bytecode and listings changes nothing that a user sees, on any Python."""

from pathlib import Path

from support import packages
from support.case import run

from real.test_python import PythonCase

SCRIPT = Path(__file__).with_name("scripts") / "as_without_index.py"
FILES = {
    "p/__init__.py": "",
    "p/code.py": "def fail():\n    raise ValueError('from p')\n",
    "p/old.py": "print 'Python 2'\n",
    "p/data.txt": "data",
    "p/deep/__init__.py": "",
    "space/ours.py": "",
}


class Index:
    def setUp(self):
        super().setUp()
        self.recipe(packages.wheel("p", FILES))
        self.tfbundle("build", "lab.json", "-o", self.bundle)
        self.root = self.bundle.rename(self.folder / "moved here")
        self.python = self.root / "bin/python"

    def test_tools_see_what_they_see_without_it(self):
        (self.files / "space").mkdir()
        (self.files / "space/theirs.py").touch()
        seen = [
            run(
                self.python, SCRIPT, env={"PYTHONPATH": self.files, "TFBUNDLE_NO_INDEX": off}
            ).stdout
            for off in (None, 1)
        ]
        self.assertEqual(*seen)
        self.assertSays(
            seen[0], "raise ValueError('from p')", "'deep'", "SyntaxError", "p/code.py(2)fail()"
        )
        code = "import importlib.machinery as m, os; m.SourceFileLoader.source_to_code = None\n"
        code += "os.closerange(3, 999); os.pipe(); import decimal, p.code, space.ours"
        run(self.python, "-c", code)
        run(self.python, "-c", code, env={"TFBUNDLE_NO_INDEX": 1}, status=1)
        self.assertEqual([], list(self.root.rglob("__pycache__")))


class OnPython36(Index, PythonCase):
    def test_damage_is_named_and_repaired(self):
        index = next(self.root.glob("lib/*/_tfbundle.index"))
        whole = index.read_bytes()
        for damaged in (
            b"",
            whole[:-1],
            bytes(len(whole)),
            whole.replace(b"from p", b"from q"),
            None,
        ):
            index.unlink() if damaged is None else index.write_bytes(damaged)
            said = run(self.python, "-c", "import p.code", status=1).stderr
            self.assertSays(said, index, f"tfbundle verify --repair '{self.root}'")
        run(self.python, "-c", "import p.code", env={"TFBUNDLE_NO_INDEX": 1})
        self.tfbundle("verify", self.root, "--repair")
        self.assertEqual(whole, index.read_bytes())

    def test_what_pip_is_forced_to_add_or_replace_is_seen(self):
        added = packages.wheel("q", {"space/added.py": "print('added')"})
        replaced = packages.wheel("p", {"p/__init__.py": "", "p/code.py": "print('new')"}, "2.0")
        for wheel, module, expected in (
            (added, "space.added", "added"),
            (replaced, "p.code", "new"),
        ):
            (self.files / wheel.file).write_bytes(wheel.data)
            command = [self.root / "bin/pip", "install", "--no-index", self.files / wheel.file]
            run(*command, env={"PIP_BREAK_SYSTEM_PACKAGES": 1})
            self.assertEqual(expected + "\n", run(self.python, "-c", f"import {module}").stdout)


OTHERS = {
    "35": "tf-0.12-cuda8",
    "37": "tf-1.15-cuda10",
    "38": "tf-2.4-cuda11.0",
    "39": "tf-2.12-cuda11.8",
    "310": "tf-2.10-cuda11.2",
    "311": "tf-2.15-cuda12.2",
    "312": "tf-2.22-cuda12.9",
}
for release, recipe in OTHERS.items():
    name = f"OnPython{release}"
    globals()[name] = type(name, (Index, PythonCase), {"python_of": recipe})
