"""The index of bytecode and listings changes nothing that a user sees, on any Python."""

import os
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
    "p/deep/rate.py": "print(1)",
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

    def rate(self, root=None, **options):
        return run((root or self.root) / "bin/python", "-c", "import p.deep.rate", **options).stdout

    def test_an_edit_of_the_same_size_and_date_runs_here_and_in_any_copy(self):
        source = next(self.root.glob("lib/*/site-packages/p/deep/rate.py"))
        before = source.stat()
        source.write_text("print(2)")
        os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
        self.assertEqual("2\n", self.rate())
        for how in ("-a", "-r"):
            copy = self.folder / f"copy{how}"
            run("cp", how, self.root, copy)
            self.assertEqual("2\n", self.rate(copy))
        # The index now seems newer than the edit, as it may after any copy.
        next(copy.glob("lib/*/_tfbundle.index")).touch()
        run("chmod", "-R", "a-w", self.root)
        self.addCleanup(run, "chmod", "-R", "u+w", self.root)
        self.assertEqual(["2\n"] * 2, [self.rate(copy), self.rate()])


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

    def force(self, wheel, root=None, **options):
        (self.files / wheel.file).write_bytes(wheel.data)
        command = [(root or self.root) / "bin/pip", "install", "--no-index", "--force-reinstall"]
        env = {"PIP_BREAK_SYSTEM_PACKAGES": 1}
        return run(*command, self.files / wheel.file, env=env, **options)

    def test_what_pip_is_forced_to_add_or_replace_is_seen(self):
        for name, version, module, text in (
            ("q", "1.0", "space.added", "added"),
            ("p", "1.0", "p.code", "again"),
            ("p", "1.0", "p.code", "twice"),
            ("fork", "1.0", "p.code", "forks"),
            ("p", "2.0", "p.code", "newer"),
        ):
            files = {module.replace(".", "/") + ".py": f"print('{text}')"}
            self.force(packages.wheel(name, files, version))
            self.assertEqual(text + "\n", run(self.python, "-c", f"import {module}").stdout)
        self.assertIn("No module named", run(self.python, "-c", "import p.old", status=1).stderr)

    def test_added_removed_and_swapped_files_are_seen_also_by_a_running_python(self):
        deep = next(self.root.glob("lib/*/site-packages/p/deep"))
        code = (
            "import importlib, os, p.deep.rate as rate; os.chdir(os.path.dirname(rate.__file__))\n"
        )
        code += "for name in 'rate.py', 'new.py':\n    open(name, 'w').write('print(2)')\n"
        code += "importlib.invalidate_caches(); importlib.reload(rate); import p.deep.new"
        self.assertEqual(["1", "2", "2"], run(self.python, "-c", code).stdout.split())
        (deep / "rate.py").unlink()
        self.rate(status=1)
        # This file is older than the second bundle.
        (deep / "rate.py").write_text("print(3)")
        self.tfbundle("build", "lab.json", "-o", self.bundle)
        place = self.bundle / deep.relative_to(self.root)
        place.rename(self.folder / "aside")
        place.symlink_to(deep)
        self.assertEqual("3\n", self.rate(self.bundle))
        place.unlink()
        deep.rename(place)
        self.assertEqual("3\n", self.rate(self.bundle))

    def test_sources_are_read_only_where_times_prove_nothing(self):
        self.tfbundle("ship", self.root, "site")
        shipped = self.folder / "site/lab/current"
        run("cp", "-r", shipped.resolve(), self.folder / "copy")
        code = "import importlib.machinery as m; m.SourceFileLoader.get_data = None\n"
        for root, status in ((self.root, 0), (shipped, 0), (self.folder / "copy", 1)):
            run(root / "bin/python", "-c", code + "import p.deep.rate", status=status)
        said = self.force(packages.wheel("p", {"p/deep/rate.py": ""}), shipped, status=1).stderr
        self.assertIn("tfbundle overlay", said)
        self.tfbundle("verify", shipped)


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
